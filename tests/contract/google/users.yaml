appname: trial
cloud: Google
project: trial-project
users: [{name: robot, roles: [roles/logging.logWriter, {role: {id: roles/browser}}]}]
