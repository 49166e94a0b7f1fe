# Installs FaceIn, publishes keys and enables services on Debian hosts; see facein-fleet(7).
# Beside a copy of this file, keep libpam-facein.deb, the directory users and the file revoked.
- name: Run FaceIn on the fleet
  hosts: all
  become: true
  gather_facts: false
  vars:
    facein_services: [sudo]
    # The codec drops a byte order mark, which would be out of place inside the host's list.
    facein_revoked: "{{ lookup('ansible.builtin.file', 'revoked').encode().decode('utf-8-sig').splitlines() }}"
  tasks:
    - name: Check the revoked list, since no key counts while a line of it is damaged
      ansible.builtin.assert:
        that: damaged | length == 0
        fail_msg: "In the file revoked, these are not key ids of 32 hexadecimal digits: {{ damaged }}"
        quiet: true
      vars:
        damaged: "{{ facein_revoked | reject('match', '[ \t]*([0-9a-fA-F]{32}[ \t]*)?(#.*)?$') | list }}"

    # A new one each time, so that a file deleted from the checkout is gone from the copy too.
    - name: Make a staging directory
      ansible.builtin.tempfile:
        state: directory
        path: /run
        prefix: facein-
      register: staging
      changed_when: false

    - name: Install, publish and enable
      block:
        - name: Stage the package and the users' files
          ansible.builtin.copy:
            src: "{{ item }}"
            dest: "{{ staging.path }}/"
            mode: "0644"
            directory_mode: "0755"
          loop: [libpam-facein.deb, users]
          changed_when: false

        - name: Install the package
          ansible.builtin.apt:
            deb: "{{ staging.path }}/libpam-facein.deb"

        # As a block, so that what was revoked on the host itself stays revoked.
        - name: Publish the revoked list
          ansible.builtin.blockinfile:
            path: /etc/facein/revoked
            block: "{{ facein_revoked | join('\n') }}"
            create: true
            mode: "0644"

        - name: Make the registry match the users' files
          ansible.builtin.command:
            argv: [facein, sync, "{{ staging.path }}/users"]
          register: sync
          changed_when: sync.stdout is not search('(?m)^unchanged')

        - name: Enable the services, keeping the password as a fallback
          ansible.builtin.command:
            argv: "{{ ['facein', 'enable', '--unattended'] + facein_services }}"
          register: enable
          changed_when: enable.stdout is not search('(?m)^unchanged')
      always:
        - name: Remove the staging directory
          ansible.builtin.file:
            path: "{{ staging.path }}"
            state: absent
          changed_when: false
