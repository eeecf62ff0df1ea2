# yaml-language-server: $schema=../../schema/scenario.json
name: an image that a template left without its tag is never pulled
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: "example.com/web:"}]}}
  - wait: 2s
  - expect:
      object: pod/web
      matches:
        status:
          containerStatuses:
            - state:
                waiting:
                  reason: InvalidImageName
                  message: >-
                    Failed to apply default image tag "example.com/web:": couldn't parse image name "example.com/web:":
                    invalid reference format
