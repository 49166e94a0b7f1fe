"""Stacks that treat some users differently: what lets one user in must not hide the others."""
# labels: sanitize

import bench
from bench.local import enroll
from bench.services import PAM_D, PASSWORD, ServicesTest, admits, enable, succeed, write_stack

UNIX = "pam_unix.so nodelay"
U2F = "pam_u2f.so authfile=/etc/u2f"
TRUST_BOB = "auth sufficient pam_succeed_if.so quiet user = bob"
DENY, PERMIT = "auth requisite pam_deny.so", "auth required pam_permit.so"


def skip_if(condition):
    return f"auth [success=1 default=ignore] pam_succeed_if.so quiet {condition}"


class Forks(ServicesTest):
    def test_only_is_refused_where_a_user_would_pass_the_key_by(self):
        enroll()
        for lines, saying in (
            ([skip_if("user = bob"), f"auth required {UNIX}",
              skip_if("user != bob"), f"auth required {UNIX} try_first_pass", PERMIT],
             "neither key nor password"),
            ([skip_if("user = bob"), f"auth sufficient {UNIX}",
              f"auth sufficient {UNIX} try_first_pass", DENY],
             "have no way in"),
        ):
            write_stack("su", *lines)
            self.assert_refused("enable su --only --force --yes", saying)

    def test_key_is_refused_where_it_would_pass_a_restriction_by(self):
        write_stack("su", "auth [success=ok default=1] pam_localuser.so",
                    f"auth sufficient {UNIX}", DENY)
        self.assert_refused("enable su --unattended", "whom a password does not")

    def test_too_many_are_refused(self):
        forks = [f"auth sufficient pam_succeed_if.so uid = {uid}" for uid in range(11)]
        write_stack("su", *forks, "@include common-auth")
        self.assert_refused("enable su --unattended", "too many of its rules jump")

    @bench.each(
        trusted_user={"lines": [TRUST_BOB, "@include common-auth", f"auth required {U2F}"]},
        spared_user={"lines": ["@include common-auth", skip_if("user = bob"),
                               f"auth required {U2F}", PERMIT]},
    )
    def test_password_alone_does_not_come_to_admit_where_u2f_was_required(self, lines):
        write_stack("sudo", *lines)
        enroll()
        self.assert_refused("enable sudo --replace-u2f --unattended", "no fallback")
        self.assert_refused("enable sudo --replace-u2f --yes", "lose sudo: bob;")
        self.assertIn("would take the key alone", enable("sudo", "--replace-u2f", "--force").stderr)
        self.assert_ways_in("sudo", key=True, password=False)

        sudo = PAM_D / "sudo"
        sudo.write_text(sudo.read_text().replace(f"required {U2F}", "required pam_env.so"))
        succeed("enable", "--refresh")
        self.assertFalse(admits("sudo", password=PASSWORD))

    def test_only_says_what_else_admits_or_is_required(self):
        enroll()
        self.assertIn("nothing else admits", enable("su", "--only", "--force").stdout)
        write_stack("su", TRUST_BOB, "@include common-auth")
        self.assertIn("still can without the key", enable("su", "--only", "--force").stdout)
        write_stack("su", "@include common-auth", "auth required pam_ecryptfs.so unwrap")
        self.assert_refused("enable su --only --yes", "also requires pam_ecryptfs.so")


bench.main(plain_module=True)
