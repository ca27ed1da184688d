appname: trial
cloud: Google
project: trial-project
buckets:
- name: site
  storage_class: ARCHIVE
  versioning: true
  web: true
  cors: [{allowed_origins: ["https://example.com"]}]
  policies: [{name: readers, grant_to: [ann@example.com]}]
  upload: [{source: ../stack.json, destination: a b/stack.json, acl: public-read}]
  tags: [{key: Cost Centre, value: R&D/7}]
