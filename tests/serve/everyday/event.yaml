apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: settings.1}
regarding: {apiVersion: v1, kind: ConfigMap, namespace: default, name: settings}
type: Warning
reason: Stale
action: Check
note: nobody has read it
eventTime: "2026-03-01T10:42:07.000000Z"
reportingController: example.com/checker
reportingInstance: checker-1
