"""Route web is a package of its own, which the base does without."""

import io
import json
import pwd
import subprocess
import tarfile
from pathlib import Path

import bench
import debian_package
from debian_package import NAME, WEB, dpkg, remove_node_and_libcurl

WEB_FILES = ["facein-courier", "facein-fetch", "facein-qr", "page/index.html", "page/page.js"]


def query(name, *arguments):
    return bench.run(["dpkg-deb", arguments[0], debian_package.file(name), *arguments[1:]]).stdout


class Package(bench.Test):
    time_limit = 300

    def test_from_installation_to_removal(self):
        self.assertNotRegex(query(NAME, "--field", "Depends"), "curl|node|qrcode")
        self.assertRegex(query(WEB, "--field", "Depends"), r"libpam-facein \(= .*libcurl")
        self.assertNotIn("node", query(WEB, "--field", "Depends"))
        base, web = query(NAME, "--contents"), query(WEB, "--contents")
        for name in WEB_FILES:
            self.assertNotIn(f"/{name}\n", base)
            self.assertIn(f"/{name}\n", web)

        page = "facein page --relay https://ntfy.example.com /srv/page"
        debian_package.install()
        self.assertIn(f"install {WEB}", bench.run(page, check=False).stderr)
        dpkg("--install", debian_package.file(WEB))
        bench.run(page)
        self.assertEqual(pwd.getpwnam("facein-courier").pw_shell, "/usr/sbin/nologin")
        copyright = Path(f"/usr/share/doc/{WEB}/copyright").read_text()
        for library in ("ciphers", "curves", "hashes"):
            self.assertIn(f"@noble/{library}:\n\nThe MIT License", copyright)

        bench.write("/etc/security/other.conf", "[sudo]\r\nRoutes = local, Web\r\n")
        for arguments in ("routes=web,local", "conf=/etc/security/other.conf"):
            bench.pam_stack("demo", f"auth required pam_facein.so {arguments}")
            refused = dpkg("--remove", WEB, check=False)
            self.assertIn("stays installed", refused.output)
            bench.run(page)
        bench.pam_stack("demo", "auth required pam_facein.so routes=local # not web")
        dpkg("--remove", WEB)
        self.assertFalse(Path("/usr/libexec/facein/facein-courier").exists())

    def test_lintian_has_no_error(self):
        bench.run(["lintian", "--fail-on", "error", debian_package.file(WEB)], user="alice",
                  timeout=280)

    def test_try_asks_for_neither_node_nor_libcurl(self):
        """It is stopped where it would compile: test_clone.py builds without them."""
        remove_node_and_libcurl()
        source = Path("/srv/source")
        source.mkdir()
        bench.run(["tar", "-x", "-C", source], input=PACKED)
        bench.write("/srv/bin/cmake", '#!/bin/sh\n[ "$1" != --build ] || exit 42\n'
                    'exec /usr/bin/cmake "$@"\n', mode=0o755)
        tried = bench.run([source / "pam_facein/try"], env={"PATH": "/srv/bin:/usr/bin"},
                          check=False, timeout=280)
        self.assertEqual(tried.status, 42, tried)
        planned = (source / "build/compile_commands.json").read_text()
        self.assertIn("module/route_web.c", planned)
        self.assertNotIn("facein-courier.dir", planned)


class Source(bench.Test):
    def test_it_holds_no_bundle_and_names_no_download_address(self):
        with tarfile.open(fileobj=io.BytesIO(PACKED)) as source:
            names = source.getnames()
            locks = [source.extractfile(name).read() for name in names
                     if name.endswith("package-lock.json")]
        self.assertEqual({name for name in names if name.endswith(".js")},
                         {"./.ci/page/eslint.config.js", "./tests/typage/prf.js"})
        self.assertEqual(len(locks), 3)
        for lock in locks:
            for name, package in json.loads(lock)["packages"].items():
                self.assertNotIn("resolved", package)
                self.assertTrue(name == "" or package["integrity"].startswith("sha512-"), name)


PACKED = subprocess.check_output([bench.CHECKOUT / "tests/pack-source"])
debian_package.main(packages=["lintian"], names=(NAME, WEB))
