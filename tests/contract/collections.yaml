appname: contract
collections:
- name: stack
  template_file: stack.json
  parameters: [{parameter_key: Label, parameter_value: mudeck-contract}]
