- name: Answer
  ansible.builtin.ping:
