"""How each function that the module, prover or courier imports can fail, and each system call."""

import errno
import re
import subprocess
from collections import namedtuple
from errno import EACCES, EAGAIN, EINTR, EIO, EMFILE, ENOMEM, ENOSPC, EPERM
from pathlib import Path

PROVER = Path("/usr/libexec/facein/facein-prover")
ALLOCATORS = ["malloc", "calloc", "realloc"]

Failure = namedtuple("Failure", "result error takes_effect", defaults=[EIO, False])
NO_MEMORY = Failure(0, ENOMEM)
_PAM_SYSTEM_ERR, _PAM_BUF_ERR, _FIDO_ERR_INTERNAL, _GLOB_NOSPACE, _GLOB_ABORTED = 4, 5, -9, 1, 2
_CURL_OUT_OF_MEMORY = 27


def _errors(*numbers):
    return [Failure(-1, number) for number in numbers]


# Each row is a list of patterns, and the ways in which such functions fail. The first match counts.
_IMPORTS = [
    # These have no way to report a failure.
    (r"""_ITM_\w+ __(cxa_finalize|gmon_start__|libc_start_main|errno_location|stack_chk_fail)
         (__)?environ stderr _exit alarm umask closefrom dirfd qsort get(e?[ug]id|p?pid|pgrp)
         dl_iterate_phdr
         (__)?mem(r?chr|cmp|cpy|mem|move|set)(_chk)? str(r?chr|n?cmp|n?len|pbrk|c?spn|str)
         versionsort64 (\w+_)?free globfree64 sig(empty|fill|add)set pam_syslog
         posix_spawn\w+_destroy BN_(cmp|is_zero) EC_GROUP_get0_order
         crypto_core_ed25519_scalar_\w+ crypto_(hash_sha|auth_hmacsha)\w+
         sodium_(bin2\w+|base64_encoded_len|compare|is_zero|memcmp|memzero)
         fido_init fido_\w+_(len|ptr|count|flags|sigcount) fido_cbor_info_m(ax|in)\w+
         fido_dev_(has|is|supports)_\w+ fido_dev_info_(path|product_string)""", []),
    (r"""[mc]alloc realloc(array)? strn?dup (BN|EC|EVP|fido)\w*_new\w* es256_pk_new BN_bin2bn opendir fopen64
         pam_modutil_getpwnam (__)?getcwd(_chk)? (__)?realpath(_chk)? OSSL_LIB_CTX_get0_global_default""", [NO_MEMORY]),
    (r"curl_(easy_(cleanup|strerror)|slist_free_all|multi_info_read) __ctype_b_loc stdin stdout", []),
    (r"curl_(easy_init|multi_init|slist_append)", [NO_MEMORY]),
    (r"curl_\w+", [Failure(_CURL_OUT_OF_MEMORY)]),
    (r"crypto_(box_seal_open|scalarmult_base|secretbox_easy) (__)?printf(_chk)? fflush", _errors(EIO)),
    (r"BN_bn2binpad", _errors(ENOMEM)),
    (r"""(BN|EC|ERR|OPENSSL|RAND)_\w+ crypto_core_ed25519_is_valid_point fgets fwrite readdir64 gmtime_r
         inet_pton isatty pam_getenv getauxval""", [Failure(0)]),
    (r"fido_\w+ es256_pk_from_ptr", [Failure(_FIDO_ERR_INTERNAL)]),
    (r"pam_(get_\w+|set_\w+|prompt|fail_delay)", [Failure(_PAM_BUF_ERR), Failure(_PAM_SYSTEM_ERR)]),
    (r"posix_spawn\w* getpwnam_r pthread_sigmask (__)?ttyname_r(_chk)?",
     [Failure(ENOMEM, ENOMEM)]),
    (r"glob64", [Failure(_GLOB_NOSPACE), Failure(_GLOB_ABORTED)]),
    (r"strerror_r", []),  # the GNU one always returns a text
    (r"close closedir fclose", [Failure(-1, EIO, takes_effect=True)]),
    (r"open(at)?64", _errors(EACCES, EMFILE)),
    (r"read recv send p?poll waitpid nanosleep connect accept4", _errors(EIO, EINTR)),
    (r"write fsync renameat mkdirat symlinkat", _errors(ENOSPC)),
    (r"fork _Fork flock", _errors(EAGAIN)),
    (r"set(e|res)?[ug]id setgroups setpgid setsid setrlimit64 kill prctl", _errors(EPERM)),
    (r"""crypto_(core|scalarmult)_ed25519_\w+ sodium_(base64|hex)2bin (__)?v?snprintf(_chk)?
         access chdir clock_gettime dup2 execve faccessat fchmod(at)? fchown fcntl64
         [fl]?stat(at|vfs)?64 (__)?getdelim getsockopt getentropy gethostname getresuid getrlimit64
         ioctl lseek64 pipe2 pread64 readlinkat scandir64 tc(drain|[gs]etattr|getpgrp) tee
         bind listen getpgid crypto_generichash crypto_aead_xchacha20poly1305_ietf_decrypt
         shutdown sig(action|ismember|nal|nalfd|pending|procmask) socket(pair)? time unlinkat""",
     _errors(EIO)),
]

# The kernel has no way to refuse these; futex fails only on a program's own mistake.
_CERTAIN = r"exit(_group)?|rt_sigreturn|restart_syscall|get(e?[ug]id|p?pid|pgrp|tid)|umask|alarm|futex"


def module():
    return next(path for lib in ("/usr/lib64", "/usr/lib")
                for pattern in ("security", "*/security")
                for path in Path(lib).glob(f"{pattern}/pam_facein.so"))


def imports():
    programs = [module(), PROVER, *PROVER.parent.glob("facein-courier")]
    listing = subprocess.check_output(["nm", "-Du", *programs], text=True)
    return sorted(set(re.findall(r"^ +[Uwv] (\w+)", listing, re.MULTILINE)))


def import_failures(name):
    for patterns, failures in _IMPORTS:
        if re.fullmatch("|".join(patterns.split()), name):
            return failures
    raise AssertionError(f"{name} is a new import: say in {__file__} how it can fail")


def system_calls():
    """Their names, by number."""
    macros = subprocess.check_output(["cpp", "-dM", "-include", "sys/syscall.h", "/dev/null"],
                                     text=True)
    return {int(n): name for name, n in re.findall(r"#define __NR(?:3264)?_(\w+) (\d+)", macros)}


def system_call_failures(name):
    if re.fullmatch(_CERTAIN, name):
        return []
    if name == "brk":
        return [Failure(0, 0)]  # it refuses by returning a lower address
    return [Failure(-1, ENOMEM if name == "mmap" else EIO, takes_effect=name == "close")]


def describe(failure):
    return f"{failure.result}, {errno.errorcode.get(failure.error, 0)}"
