appname: contract
nosqldbs:
- name: things
  stream: KEYS_ONLY
  attributes:
  - {name: day, type: N, primary_sort: true}
  - {name: owner, type: S, primary_partition: true}
  - {name: colour, type: S}
  secondary_indexes:
  - {index_name: by-colour, key_schema: [{attribute: day, type: RANGE}, {attribute: colour, type: HASH}], projection: {type: KEYS_ONLY}}
  - {index_name: own-colours, type: local, key_schema: [{attribute: owner, type: HASH}, {attribute: colour, type: RANGE}]}
  populate: [{owner: a, day: 1}]
