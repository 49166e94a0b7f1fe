"""Whom facein-ldap believes, and whose keys it takes for whose."""

import shutil

import bench
from bench import directory
from bench.directory import CERTIFICATES, PEOPLE, Server, ask, certificate, configure, entry, person


class Tls(directory.DirectoryTest):
    @bench.each(
        other_authority={"issuer": "stranger"},
        other_name={"issuer": "authority", "names": "DNS:other.example"},
        expired={"issuer": "authority", "days": 0},
    )
    def test_a_wrong_certificate_denies_even_with_a_cache(self, **wrong):
        configure(self.server, cache_max_age="1d")
        self.assert_admitted()
        certificate("stranger")
        certificate("wrong", **wrong)
        impostor = Server(2, identity="wrong")
        impostor.publish("alice", self.line)
        bench.write("/etc/ldap/ldap.conf",
                    f"TLS_REQCERT never\nTLS_CACERT {CERTIFICATES}/stranger.pem")
        # libldap would read this from the current directory, which is / under the module.
        bench.write("/ldaprc", "TLS_REQCERT never\n")
        for uri in (impostor.uri, impostor.plain_uri):
            configure(uri, cache_max_age="1d")
            self.assert_down("TLS failed")
            self.assertEqual(ask(env={"LDAPTLS_REQCERT": "never"}).status, 1)
        configure(impostor, self.server)
        self.assert_admitted()

    def test_plain_ldap_needs_starttls(self):
        configure(self.server.plain_uri)
        self.assert_admitted()
        without_tls = Server(2, identity=None)
        without_tls.publish("alice", self.line)
        configure(without_tls.plain_uri)
        self.assert_down("TLS failed")

    def test_the_authority_must_be_roots_alone(self):
        (CERTIFICATES / "authority.pem").chmod(0o666)
        self.assert_down("writable by others")

    def test_a_client_certificate_opens_a_directory_that_refuses_strangers(self):
        self.server.configure("add: olcRequires\nolcRequires: authc")
        self.assert_down("authentication required")
        key = CERTIFICATES / "laptop.key"
        configure(self.server, client_certificate=certificate("laptop", "authority"),
                  client_key=key, cache_max_age="1h")
        shutil.chown(key, group=directory.ACCOUNT)
        key.chmod(0o640)
        self.assert_down("cannot read client_key", caller="alice")
        self.assert_admitted()
        self.assert_admitted(caller="alice")
        self.assertTrue(bench.syslog("using the cached keys"))


class Names(directory.DirectoryTest):
    def test_a_name_is_never_a_pattern(self):
        # With alice's alone in reach, an unescaped name would find exactly her entry.
        configure(self.server, base=person("alice"))
        self.assert_admitted()
        for name in ("*", "a*", "a)(uid=*", "alice)(uid=*", "*)(|(uid=*", "\\61lice"):
            bench.add_user(name)
            self.assert_unenrolled(user=name)

    def test_a_loose_or_double_match_admits_nobody(self):
        bench.add_user("Alice")
        self.assert_down("not exactly", user="Alice")
        for twin in ("second", "third"):
            self.server.change(entry("alice", cn=twin))
            self.assert_down("several entries")

    def test_only_a_complete_search_shows_that_there_is_no_key(self):
        self.assert_unenrolled(user="bob")
        self.assert_unenrolled(user="root")
        configure(self.server, filter="(!(uid=alice))")
        self.assert_unenrolled()
        configure(self.server, base=f"ou=typo,{PEOPLE}")
        self.assert_down("No such object")
        configure(self.server)
        self.server.change(
            f"dn: ou=far,{PEOPLE}\nobjectClass: referral\nobjectClass: extensibleObject"
            f"\nou: far\nref: {self.server.plain_uri}/ou=groups,{directory.SUFFIX}\n")
        self.assert_down("referral", user="root")
        self.assert_admitted()

    def test_a_user_cannot_write_their_own_key(self):
        def change(ldif):
            return self.server.change(ldif, who="bob", check=False).status

        self.assertEqual(change(directory.replacement("bob", "description", "mine")), 0)
        for ldif in (
            directory.replacement("bob", "faceinCredential", self.line),
            directory.replacement("bob", "faceinCredential;lang-en", self.line),
            directory.replacement("alice", "faceinCredential"),
            directory.replacement("bob", "uid", "bob", "root"),
            f"dn: {person('bob')}\nchangetype: modrdn\nnewrdn: uid=root\ndeleteoldrdn: 0\n",
            entry("root", extra=f"faceinCredential: {self.line}\n"),
        ):
            self.assertEqual(change(ldif), 50, f"not refused for insufficient access:\n{ldif}")
        self.assert_unenrolled(user="bob")
        self.assert_unenrolled(user="root")

    def test_a_user_cannot_come_to_look_unenrolled(self):
        alice = f"dn: {person('alice')}\nchangetype:"
        for ldif in (
            f"{alice} modify\ndelete: objectClass\nobjectClass: posixAccount\n",
            directory.replacement("alice", "objectClass", "account", "extensibleObject"),
            directory.replacement("alice", "faceinCredential"),
            f"{alice} delete\n",
        ):
            self.assertEqual(self.server.change(ldif, who="alice", check=False).status, 50, ldif)
        self.assert_admitted()
        self.server.change(f"dn: {person('carol')}\nchangetype: modify\nadd: objectClass\n"
                           "objectClass: faceinAccount\n", who="carol")


bench.main(packages=["ldap"])
