appname: contract
jobs:
- name: nightly
  schedule: {hour: 3}
  targets: [{type: notifier, name: news, input: {report: daily}}]
notifiers: [{name: news}]
