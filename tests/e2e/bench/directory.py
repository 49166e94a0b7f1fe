"""Real slapd servers on loopback, with TLS, and the hosts that read them. Needs the set "ldap"."""

import base64
import contextlib
import os
import pwd
import signal
import socket
from pathlib import Path

from root import linux

from . import HOSTNAME, Test, add_user, askpass, authenticate, clear_syslog, pam_stack, plug
from . import run, spawn, syslog, wait_until, write
from .certificates import CERTIFICATES, certificate

ACCOUNT = "facein-registry"
COMMAND = "/usr/libexec/facein/facein-ldap"
SHIPPED = Path("/usr/share/facein/ldap")
SUFFIX = "dc=example,dc=com"
PEOPLE = f"ou=people,{SUFFIX}"
PASSWORD = "directory-password"

# Stand-ins for the schemas of SSSD, FreeIPA and OpenSSH-LPK, under the arc kept for examples.
_OTHER_ATTRIBUTES = "".join(
    f"olcAttributeTypes: ( 1.3.6.1.4.1.32473.1.{number} NAME '{name}' EQUALITY octetStringMatch"
    " SYNTAX 1.3.6.1.4.1.1466.115.121.1.40 )\n"
    for number, name in enumerate(("passkey", "ipapasskey", "sshPublicKey"))
)

# The database's own rules are lax on purpose: users may write all of their entry, and add entries.
_CONFIGURATION = """\
dn: cn=config
objectClass: olcGlobal
{tls}
dn: cn=module,cn=config
objectClass: olcModuleList
olcModulePath: /usr/lib/ldap
olcModuleLoad: back_mdb
olcModuleLoad: syncprov

dn: cn=schema,cn=config
objectClass: olcSchemaConfig

include: file:///etc/ldap/schema/core.ldif

include: file:///etc/ldap/schema/cosine.ldif

include: file:///etc/ldap/schema/nis.ldif

dn: cn=others,cn=schema,cn=config
objectClass: olcSchemaConfig
{others}
dn: olcDatabase=config,cn=config
objectClass: olcDatabaseConfig
olcRootDN: gidNumber=0+uidNumber=0,cn=peercred,cn=external,cn=auth

dn: olcDatabase=mdb,cn=config
objectClass: olcMdbConfig
olcSuffix: {suffix}
olcDbDirectory: {home}/data
olcRootDN: cn=root,{suffix}
olcRootPW: {password}
olcAccess: to attrs=userPassword by anonymous auth
olcAccess: to attrs=children,entry by users write by * read
olcAccess: to * by self write by * read

dn: olcOverlay=syncprov,olcDatabase={{1}}mdb,cn=config
objectClass: olcSyncProvConfig
"""


def person(name):
    return f"uid={name},{PEOPLE}"


def entry(name, cn=None, extra=""):
    return (f"dn: {f'cn={cn},{PEOPLE}' if cn else person(name)}\nchangetype: add\n"
            "objectClass: account\nobjectClass: posixAccount\nobjectClass: extensibleObject\n"
            f"uid: {name}\ncn: {cn or name}\nuidNumber: 1\ngidNumber: 1\nhomeDirectory: /\n"
            f"userPassword: {PASSWORD}\n{extra}\n")


def replacement(name, attribute, *values):
    lines = "".join(f"{attribute}:: {base64.b64encode(v.encode()).decode()}\n" for v in values)
    return f"dn: {person(name)}\nchangetype: modify\nreplace: {attribute}\n{lines}\n"


class Server:
    """A running slapd with the shipped schema and rules, loaded as facein-ldap(8) says.

    It holds alice, bob and the administrator carol, or else replicates `provider`.
    """

    def __init__(self, number, identity="server", provider=None):
        self.home = Path(f"/srv/slapd{number}")
        self.uri = f"ldaps://127.0.0.1:{6360 + number}"
        self.plain_uri = f"ldap://127.0.0.1:{3890 + number}"
        self._socket_uri = f"ldapi://%2Frun%2Fslapd{number}"
        for name in ("config", "data"):
            (self.home / name).mkdir(parents=True)
        tls = (f"olcTLSCACertificateFile: {CERTIFICATES}/authority.pem\nolcTLSVerifyClient: try\n"
               f"olcTLSCertificateFile: {CERTIFICATES}/{identity}.pem\n"
               f"olcTLSCertificateKeyFile: {CERTIFICATES}/{identity}.key\n")
        run(f"slapadd -n0 -F {self.home}/config", input=_CONFIGURATION.format(
            tls=tls if identity else "", others=_OTHER_ATTRIBUTES, suffix=SUFFIX, home=self.home,
            password=PASSWORD))
        self.start()
        run(f"ldapadd -Y EXTERNAL -H {self._socket_uri} -f {SHIPPED}/schema.ldif")
        run(f"ldapmodify -Y EXTERNAL -H {self._socket_uri} -f {SHIPPED}/access.ldif")
        if provider:
            self._replicate(provider)
        else:
            self._populate()

    def _populate(self):
        self.change(
            f"dn: {SUFFIX}\nobjectClass: domain\n\n"
            f"dn: {PEOPLE}\nobjectClass: organizationalUnit\n\n"
            f"dn: ou=groups,{SUFFIX}\nobjectClass: organizationalUnit\n\n"
            f"dn: cn=facein-admins,ou=groups,{SUFFIX}\nobjectClass: groupOfNames\n"
            f"member: {person('carol')}\n\n" + "".join(map(entry, ("alice", "bob", "carol"))))

    def _replicate(self, provider):
        self.configure(
            f'add: olcSyncrepl\nolcSyncrepl: rid=1 provider={provider.uri} searchbase="{SUFFIX}"'
            f' type=refreshAndPersist retry="1 +" bindmethod=simple binddn="cn=root,{SUFFIX}"'
            f" credentials={PASSWORD} tls_cacert={CERTIFICATES}/authority.pem tls_reqcert=demand")
        wait_until(lambda: "carol" in self.holds("carol"), "the first replication")

    def configure(self, change):
        run(f"ldapmodify -Y EXTERNAL -H {self._socket_uri}",
            input=f"dn: olcDatabase={{1}}mdb,cn=config\nchangetype: modify\n{change}\n")

    def start(self):
        listeners = f"{self.uri} {self.plain_uri} {self._socket_uri}"
        self._process = spawn(["slapd", "-d0", "-F", self.home / "config", "-h", listeners],
                              tty=False)
        wait_until(lambda: run(f"ldapwhoami -x -H {self._socket_uri}", check=False).status == 0,
                   "slapd to start")

    def kill(self):
        self._process.kill().wait()

    def freeze(self):
        self._process.kill(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED)

    def thaw(self):
        self._process.kill(signal.SIGCONT)

    def change(self, ldif, who=None, check=True):
        """Applies LDIF as a person, or as the directory's root."""
        name = person(who) if who else f"cn=root,{SUFFIX}"
        return run(f"ldapmodify -a -x -H {self._socket_uri} -D {name} -w {PASSWORD}",
                   input=ldif, check=check)

    def publish(self, name, *values, attribute="faceinCredential"):
        """Makes `values` all that the person has, as carol where FaceIn's rules apply."""
        who = "carol" if attribute == "faceinCredential" else None
        self.change(replacement(name, attribute, *values), who)

    def holds(self, name):
        search = f"ldapsearch -x -LLL -o ldif-wrap=no -H {self._socket_uri} -b {PEOPLE}"
        return run(f"{search} uid={name}", check=False).stdout


def configure(*servers, **settings):
    """Writes ldap.conf, for Servers or URIs. The time allowed suits a heavily loaded machine."""
    uris = " ".join(getattr(server, "uri", server) for server in servers)
    settings = {"uri": uris, "base": PEOPLE, "ca_file": CERTIFICATES / "authority.pem",
                "timeout": 20, **settings}
    write("/etc/facein/ldap.conf", "".join(f"{k} = {v}\n" for k, v in settings.items() if v))


def ask(name="alice", **options):
    return run([COMMAND, name], check=False, **options)


def make_cache(path="/var/cache/facein"):
    account = pwd.getpwnam(ACCOUNT)
    os.makedirs(path)
    os.chown(path, account.pw_uid, account.pw_gid)


@contextlib.contextmanager
def host(name):
    """Makes this root another host for a while: its own name, registry, counters and cache."""
    home = Path("/srv/hosts", name)
    places = ("/etc/facein", "/var/lib/facein", "/var/cache/facein")
    if not home.exists():
        for place in ("etc/facein/users", "var/lib/facein"):
            (home / place).mkdir(parents=True)
        make_cache(home / "var/cache/facein")
    for place in places:
        linux.bind(f"{home}{place}", place)
    socket.sethostname(name)
    yield
    socket.sethostname(HOSTNAME)
    for place in places:
        linux.unmount(place)


class DirectoryTest(Test):
    """alice has .key, whose .line is published on .server and is in no local registry."""

    def setUp(self):
        add_user(ACCOUNT, system=True)
        make_cache()
        certificate("authority")
        certificate("server", "authority")
        self.server = Server(1)
        self.key = plug(owner="alice")
        self.line = self.enrol()
        self.server.publish("alice", self.line)
        configure(self.server)
        write("/etc/security/facein.conf",
              f"registry_command={COMMAND}\nregistry_timeout=25\nverify=touch\nunenrolled=ignore\n")
        pam_stack("demo", "auth required pam_facein.so")

    def enrol(self, *options):
        run(["facein", "enroll", "alice", *options], env=askpass())
        registry = Path("/etc/facein/users/alice")
        line = registry.read_text().strip()
        registry.unlink()
        return line

    def assert_outcome(self, code, reason, detail="", **options):
        clear_syslog()
        self.assertEqual(authenticate("demo", **options).code, code)
        self.assertIn(detail, syslog(f"reason={reason} ")[0])

    def assert_admitted(self, **options):
        self.assert_outcome("PAM_SUCCESS", "verified", **options)

    def assert_unenrolled(self, **options):
        self.assert_outcome("PAM_PERM_DENIED", "unenrolled", **options)

    def assert_down(self, detail, **options):
        self.assert_outcome("PAM_AUTHINFO_UNAVAIL", "registry-down", detail, **options)
