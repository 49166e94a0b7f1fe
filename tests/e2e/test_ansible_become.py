"""A real local play that becomes root with a password, while the key is attached."""

import bench
from bench.local import enroll
from bench.services import PASSWORD, enable

PLAY = """
- hosts: localhost
  gather_facts: false
  become: true
  tasks:
    - {raw: id -un, register: by_sudo, failed_when: "'root' not in by_sudo.stdout"}
    - {command: id -un, register: by_su, failed_when: by_su.stdout != 'alice',
       become_method: su, become_user: alice}
"""


class Become(bench.Test):
    time_limit = 300

    @bench.each(pin={"options": ()}, touch={"options": ("--touch",)})
    def test_the_password_serves_and_the_key_is_left_alone(self, options):
        key = enroll()
        enable("sudo", "su", *options)
        key.clear_events()
        bench.run(["ansible-playbook", "-c", "local", "-i", "localhost,",
                   "-e", "ansible_python_interpreter=/usr/bin/python3",
                   "-e", f"ansible_become_password={PASSWORD}", bench.write("/tmp/play.yml", PLAY)],
                  user="alice", env={"ANSIBLE_BECOME_ALLOW_SAME_USER": "1"}, timeout=120)
        self.assertTrue(bench.syslog("reason=skipped user=alice service=su "))
        self.assertEqual(key.events("pin") + key.events("blink"), [])


bench.main(packages=["ansible"])
