- name: Check that the secrets arrived
  ansible.builtin.assert:
    quiet: true
    that:
    - mu_vaults[mu_name].secrets.token | length > 0
    - mu_vaults[mu_deploy_id].db.password | length == password_length
    - mu_vaults.team.api | length > 0
