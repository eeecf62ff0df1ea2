name: a namespace has a default account and the root certificate, and gets them back
namespace: shop
steps:
  - expect: {object: serviceaccount/default, count: 1}
  - expect: {object: configmap/kube-root-ca.crt, cel: "self.data['ca.crt'].startsWith('-----BEGIN CERTIFICATE-----')"}
  - patch: {object: serviceaccount/default, merge: {metadata: {labels: {first: "true"}}}}
  - delete: serviceaccount/default
  - delete: configmap/kube-root-ca.crt
  - expect: {object: serviceaccount/default, matches: {metadata: {labels: null}}}
  - expect: {object: configmap/kube-root-ca.crt, count: 1}
  - expect: {object: configmaps, absent: true} # a set leaves out what every namespace has
