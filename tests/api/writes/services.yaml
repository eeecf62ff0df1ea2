# Services, their addresses, and their endpoints.
writes:
  - {why: a namespace, write: create Namespace/services, gives: "201"}

  - why: a Service gets an address and its defaults
    write: create Service/cart
    body: {spec: {selector: {app: cart}, ports: [{name: http, port: 80}]}}
    gives: "201"
  - why: an update that leaves the address out keeps it
    write: update Service/cart
    body: {spec: {selector: {app: shop}, ports: [{name: http, port: 80}]}}
    gives: "200"
  - why: the address cannot change
    write: merge Service/cart
    body: {spec: {clusterIP: 10.96.0.50, clusterIPs: [10.96.0.50]}}
    gives: 422 Invalid
  - why: ports merge by number, and get node ports
    write: strategic Service/cart
    body: {spec: {type: NodePort, ports: [{name: dns, port: 53, protocol: UDP}]}}
    gives: "200"
  - why: only a LoadBalancer has ingress
    write: merge Service/cart/status
    body: {status: {loadBalancer: {ingress: [{ip: 203.0.113.9}]}}}
    gives: 422 Invalid
  - why: a local LoadBalancer gets a health port
    write: merge Service/cart
    body: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
    gives: "200"
  - why: its ingress gets a mode
    write: merge Service/cart/status
    body: {status: {loadBalancer: {ingress: [{ip: 203.0.113.9}, {hostname: lb.example.com}]}}}
    gives: "200"
  - why: a plainer type drops all that
    write: merge Service/cart
    body: {spec: {type: ClusterIP}}
    gives: "200"
  - why: an ExternalName gives up its address
    write: merge Service/cart
    body: {spec: {type: ExternalName, externalName: db.example.com}}
    gives: "200"
  - why: an address and a node port can be asked for
    write: create Service/fixed
    body: {spec: {type: NodePort, clusterIP: 10.96.0.77, ports: [{port: 80, nodePort: 30007}]}}
    gives: "201"
  - why: an address is taken once
    write: create Service/rival
    body: {spec: {clusterIP: 10.96.0.77, ports: [{port: 80}]}}
    gives: 422 Invalid
  - why: so is a node port
    write: create Service/rival
    body: {spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}
    gives: 422 Invalid
  - why: a node port has a range
    write: create Service/rival
    body: {spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}}
    gives: 422 Invalid
  - why: a Service needs a port
    write: create Service/closed
    body: {spec: {selector: {app: cart}}}
    gives: 422 Invalid
  - why: unless it is headless
    write: create Service/peers
    body: {spec: {selector: {app: cart}, clusterIP: None}}
    gives: "201"
  - why: headless without a selector has both families
    write: create Service/manual
    body: {spec: {clusterIP: None}}
    gives: "201"
  - why: several ports need names
    write: create Service/nameless
    body: {spec: {ports: [{port: 80}, {port: 81}]}}
    gives: 422 Invalid
  - why: an update may create Endpoints
    write: update Endpoints/manual
    body: {subsets: [{addresses: [{ip: 203.0.113.9}], ports: [{port: 80}]}]}
    gives: "201"
  - why: an endpoint is no loopback address
    write: create Endpoints/local
    body: {subsets: [{addresses: [{ip: 127.0.0.1}]}]}
    gives: 422 Invalid
  - why: a Service can be deleted
    write: delete Service/manual
    gives: "200"
  - why: and takes its Endpoints along
    write: delete Endpoints/manual
    gives: 404 NotFound
  - why: a slice gets its defaults
    write: create EndpointSlice/slice
    body: {addressType: IPv4, endpoints: [{addresses: [10.1.0.7]}], ports: [{port: 80}]}
    gives: "201"
  - why: its labels count as a generation
    write: merge EndpointSlice/slice
    body: {metadata: {labels: {a: b}}}
    gives: "200"
  - why: its family cannot change
    write: merge EndpointSlice/slice
    body: {addressType: IPv6, endpoints: null}
    gives: 422 Invalid
