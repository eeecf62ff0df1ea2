# yaml-language-server: $schema=../schema/scenario.json
name: a Website's page follows its title, and goes with it
steps:
  - apply: {apiVersion: example.com/v1, kind: Website, metadata: {name: shop}, spec: {title: Opening soon}}
  - patch: {object: website/shop, merge: {spec: {title: Open}}}
  - expect: {object: configmap/shop, matches: {data: {index.md: "# Open"}}}
  - delete: website/shop
  - expect: {object: configmap/shop, absent: true}
