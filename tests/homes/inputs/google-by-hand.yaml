# Calls that make one of each of Google's types without mudeck, for it to adopt.
- - google:call
  - {link: /v1/projects/trial-project/serviceAccounts, body: {accountId: builder}}
- - google:edit
  - {link: projects/trial-project/serviceAccounts/, set: {_seen_at: 0}}
- - google:call
  - link: /compute/v1/projects/trial-project/global/networks
    body: {name: corp, autoCreateSubnetworks: false, description: Ours}
- - google:call
  - link: /compute/v1/projects/trial-project/regions/europe-west1/subnetworks
    body: {name: inner, network: &network projects/trial-project/global/networks/corp, ipCidrRange: 10.9.0.0/24}
- - google:call
  - link: /compute/v1/projects/trial-project/global/firewalls
    body: {name: open-web, network: *network, sourceRanges: [192.0.2.7], allowed: [{IPProtocol: tcp, ports: ["443"]}]}
- - google:call
  - link: /compute/v1/projects/trial-project/zones/europe-west1-b/instances
    body:
      name: wiki
      machineType: projects/trial-project/zones/europe-west1-b/machineTypes/e2-small
      labels: {team: docs}
      disks:
      - boot: true
        autoDelete: true
        initializeParams: {sourceImage: projects/debian-cloud/global/images/debian-13-v1, diskSizeGb: "30"}
      networkInterfaces:
      - {network: *network, subnetwork: &subnet projects/trial-project/regions/europe-west1/subnetworks/inner}
      metadata: {items: [{key: role, value: wiki}]}
      serviceAccounts:
      - email: &email builder@trial-project.iam.gserviceaccount.com
        scopes: ["https://www.googleapis.com/auth/cloud-platform"]
- - google:call
  - link: /v1/projects/trial-project/locations/europe-west1-b/clusters
    body:
      cluster:
        name: legacy
        network: *network
        subnetwork: *subnet
        nodePools:
        - {name: default-pool, initialNodeCount: 1, config: &nodes {machineType: e2-medium, serviceAccount: *email}}
        - {name: big, initialNodeCount: 1, config: *nodes}
- - google:call
  - {link: "/storage/v1/b?project=trial-project", body: {name: cold-store, storageClass: ARCHIVE, location: EU}}
- - google:upload
  - {link: b/gcf-sources/o/code.zip, files: {main.py: pass}}
- - google:call
  - link: /v2/projects/trial-project/locations/europe-west1/functions?functionId=works
    body:
      buildConfig: {runtime: python313, entryPoint: main, source: {storageSource: {bucket: gcf-sources, object: code.zip}}}
      serviceConfig: {availableMemory: 256M, timeoutSeconds: 60, serviceAccountEmail: *email}
