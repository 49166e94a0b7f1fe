"""facein enable --routes: what is written and kept, and what the safeguards make of it."""

import json

import bench
from bench.local import facein
from bench.services import PAM_D, ServicesTest, enable, enroll_with_backup, snapshot, succeed


def routes_of(stack):
    words = (PAM_D / stack).read_text().split()
    return [word.partition("=")[2] for word in words if word.startswith("routes=")]


def findings():
    return {each["id"] for each in json.loads(facein("doctor", "--json").stdout)["findings"]}


class Routes(ServicesTest):
    def test_they_are_written_kept_replaced_and_taken_off(self):
        stock = snapshot()
        done = succeed("enable", "sudo", "--unattended", "--routes", " Local, ssh-agent ,local")
        self.assertIn("ssh-agent, which is open to relay", done.stderr)
        self.assertEqual(routes_of("sudo") + routes_of("sudo-i"), ["local,ssh-agent"] * 2)
        self.assertLessEqual({"route:sudo:ssh-agent"}, findings() - {"drift:sudo"})
        for again in (["--refresh"], ["sudo", "--unattended"],
                      ["sudo", "--unattended", "--routes", "local,ssh-agent"]):
            self.assertEqual(succeed("enable", *again).stdout, "unchanged\n")
        with bench.services.common_auth_requiring("pam_permit.so"):
            self.assertEqual(succeed("enable", "--refresh").stdout, "changed\n")
        self.assertEqual(routes_of("sudo"), ["local,ssh-agent"])
        for value, written in (("agent", ["agent"]), ("default", [])):
            succeed("enable", "sudo", "--unattended", "--routes", value)
            self.assertEqual(routes_of("sudo"), written)
        succeed("disable", "sudo")
        self.assertEqual(snapshot(), stock)

    def test_a_list_that_cannot_work_is_refused(self):
        bench.write("/etc/pam.d/polkit-1", "@include common-auth\n")
        for arguments, saying in (
            ("sudo --routes locl", 'did you mean "local"'),
            ("sudo --routes local,", "unknown route"),
            ("sudo --routes=" + "local," * 50, "too long"),
            ("sudo --routes ssh", "leaves sudo no way to reach a key"),
            ("login --routes agent,ssh-agent", "one of local,paste"),
            ("polkit --routes web", "leaves polkit no way to reach a key"),
            ("sudo --refresh --routes local", "--refresh keeps"),
        ):
            self.assert_refused(f"enable {arguments} --unattended", saying)

    def test_the_safeguards_the_rehearsal_and_the_doctor_follow_them(self):
        enroll_with_backup()
        bench.run("gpasswd -d bob sudo")
        self.assert_refused("enable sudo --only --yes --routes ssh-agent", "lose sudo: alice;")
        self.assert_refused("enable sudo --only --yes --routes agent", "the test of sudo failed",
                            "nobody at this machine's own console")
        done = enable("sudo", "--only", "--routes", "local")
        self.assertIn("real sudo admitted", done.stdout)
        self.assertIn("leaves out the route window", done.stdout)
        self.assert_refused("enable sudo --unattended --routes agent", "without the route local")
        succeed("enable", "sudo", "--unattended", "--routes", "agent,local")
        for routes, finding in (("ssh-agent", "route-key:sudo:alice"), ("ssh", "routes:sudo")):
            self.assertNotIn(finding, findings())
            bench.edit(PAM_D / "sudo", f"routes={routes_of('sudo')[0]}", f"routes={routes}")
            self.assertIn(finding, findings())


bench.main()
