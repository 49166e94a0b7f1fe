# labels: sanitize
"""What a user is told who brings a directory's key while the directory is down."""

import bench


class Outage(bench.Test):
    def test_the_outage_is_blamed_and_not_the_key(self):
        bench.add_user("facein-registry", system=True)
        spare = bench.plug()
        bench.run("facein enroll alice", env=bench.askpass())
        spare.unplug()
        bench.plug()
        bench.pam_stack("demo", "auth required pam_facein.so registry_command=/usr/bin/false")
        attempt = bench.authenticate("demo")
        self.assertEqual(attempt.code, "PAM_AUTHINFO_UNAVAIL")
        self.assertIn("the registry command failed", attempt.text)


bench.main()
