appname: trial
cloud: Google
project: trial-project
vpcs: [{name: main, regions: [us-central1, europe-west1], create_nat_gateway: true}]
