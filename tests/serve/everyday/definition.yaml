apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.workers, statusReplicasPath: .status.workers}}
      additionalPrinterColumns: [{name: Workers, type: integer, jsonPath: .spec.workers}, {name: Order, type: string, jsonPath: .spec.order}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              description: What is asked of the queue.
              required: [workers]
              properties:
                workers: {type: integer, minimum: 1, description: How many take from it.}
                order: {type: string, enum: [fifo, lifo], default: fifo}
            status: {type: object, properties: {workers: {type: integer}}}
