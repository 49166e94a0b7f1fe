# labels: sanitize
"""Finding keys among other HID devices, and asking them no more than is needed."""

from pathlib import Path

import bench

KEYBOARD = bytes.fromhex("05010906a101050719e029e71500250175019508c0")


class Search(bench.Test):
    def setUp(self):
        self.key = bench.plug()
        bench.run("facein enroll alice", env=bench.askpass())
        bench.pam_stack("demo", "auth required pam_facein.so verify=touch")
        self.descriptor = Path("/sys/class/hidraw", self.key.node.name, "device/report_descriptor")
        self.key.clear_events()

    @bench.each(keyboard={"content": KEYBOARD},
                page_only_as_data={"content": bytes.fromhex("2706d0f100") + KEYBOARD},
                cut_short={"content": bytes.fromhex("050106d0")})
    def test_another_device_is_left_alone(self, content):
        self.descriptor.write_bytes(content)
        self.assertEqual(bench.authenticate("demo").code, "PAM_AUTHINFO_UNAVAIL")
        self.assertEqual(self.key.events(), [])

    def test_a_bluetooth_device_is_left_alone(self):
        bench.edit(self.descriptor.with_name("uevent"), "HID_ID=0003:", "HID_ID=0005:")
        self.assertEqual(bench.authenticate("demo").code, "PAM_AUTHINFO_UNAVAIL")
        self.assertEqual(self.key.events(), [])

    def test_usage_page_need_not_come_first(self):
        self.descriptor.write_bytes(bytes.fromhex("0501") + self.descriptor.read_bytes())
        self.assertEqual(bench.authenticate("demo").code, "PAM_SUCCESS")

    def test_node_is_asked_where_sysfs_has_no_descriptor(self):
        self.descriptor.unlink()
        self.assertEqual(bench.authenticate("demo").code, "PAM_SUCCESS")

    def test_five_credentials_take_the_commands_of_one(self):
        registry = Path("/etc/facein/users/alice")
        own = registry.read_text()
        registry.unlink()
        self.key.unplug()
        for _ in range(4):
            other = bench.plug()
            bench.run("facein enroll alice", env=bench.askpass())
            other.unplug()
        registry.write_text(registry.read_text() + own)
        self.key.plug().clear_events()
        self.assertEqual(bench.authenticate("demo").code, "PAM_SUCCESS")
        self.assertEqual(self.key.commands, ["getInfo", "getAssertion", "getAssertion"])


bench.main()
