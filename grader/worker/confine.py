"""Locks a Linux worker in: Landlock for files, seccomp for the rest, and resource limits.

The two `restrict_` functions return why they could not be applied, or an empty string.
"""

import contextlib
import errno
import fcntl
import glob
import os
import resource
import socket
import termios
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import psutil
import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs
from py_landlock.prctl import set_no_new_privs

from grader.worker.messages import Confinement, Setup

try:
    import pyseccomp as seccomp
except (OSError, RuntimeError):  # it loads the system's libseccomp
    seccomp = None

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_READ_WRITE_FILE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
# No links, sockets, pipes or devices, and nothing executable.
_OWN_FOLDER = (
    _READ
    | _READ_WRITE_FILE
    | AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)
_OWN_PROCESS_FILES = [f"/proc/self/{name}" for name in ("maps", "stat", "statm", "status")]
_GPU_FOLDERS = ["/proc/self", "/proc/driver/nvidia", "/proc/sys/vm", "/sys"]
_MAX_OPEN_FILES = 128
_CLONE_THREAD = 0x10000
_PR_SET_NAME, _PR_GET_NAME = 15, 16

_ALLOWED_CALLS = """
    futex read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3
    mmap munmap mremap mprotect madvise brk mbind get_mempolicy membarrier
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents64 getcwd chdir fchdir umask fadvise64 sendfile
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync
    pipe pipe2 eventfd2 poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    sendto recvfrom getsockname getsockopt
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait sigaltstack restart_syscall
    alarm setitimer getitimer pause nanosleep clock_nanosleep clock_gettime clock_getres
    gettimeofday time times getrusage getrlimit sysinfo uname getrandom getcpu
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp
    sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_max sched_get_priority_min
    set_robust_list set_tid_address rseq exit exit_group
""".split()  # noqa: SIM905
# Landlock does not govern these. They do nothing and succeed, so that shutil.copy still works.
_IGNORED_CALLS = ["chmod", "fchmod", "fchmodat", "utimensat", "flock", "fchown"]
_FCNTL_COMMANDS = [
    fcntl.F_DUPFD,
    fcntl.F_DUPFD_CLOEXEC,
    fcntl.F_GETFD,
    fcntl.F_SETFD,
    fcntl.F_GETFL,
    fcntl.F_SETFL,
    fcntl.F_GETLK,
]
_IOCTL_REQUESTS = [termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.TCGETS]
_GPU_IOCTL_FAMILIES = [ord("F") << 8, 0]  # the NVIDIA driver and its unified memory


def prepare() -> None:
    """Do what is the same for every worker. What fails here fails again, with its reason, later."""
    with contextlib.suppress(landlock.LandlockError, OSError):
        landlock.get_abi_version()  # the first call starts a process to find the C library
        if seccomp:
            _rules_of_every_worker()


def restrict_files(confinement: Confinement, device: str) -> str:
    if len(os.listdir("/proc/self/task")) > 1:
        return "a library started a thread that Landlock could not bind"
    try:
        handled = get_supported_fs(landlock.get_abi_version())
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=handled))

        def grant(paths: Iterable[str], access: AccessFs) -> None:
            access &= handled
            for path in paths:
                try:
                    opened = os.open(path, os.O_PATH)
                except OSError:
                    continue
                landlock.add_rule(ruleset, landlock.PathBeneathAttr(access, opened))
                os.close(opened)

        grant(confinement.readable_folders, _READ)
        grant(confinement.readable_files + _OWN_PROCESS_FILES, AccessFs.READ_FILE)
        grant(confinement.listable_folders, AccessFs.READ_DIR)
        grant([os.devnull], _READ_WRITE_FILE)
        grant([os.getcwd()], _OWN_FOLDER)
        if device in ("cuda", "auto") and (gpus := glob.glob("/dev/nvidia*")):
            grant(gpus, _READ_WRITE_FILE | AccessFs.IOCTL_DEV)
            grant(_GPU_FOLDERS, _READ)
            grant(["/proc/self/task"], AccessFs.WRITE_FILE | AccessFs.TRUNCATE)  # thread names
            grant(["/proc/devices", "/proc/modules"], AccessFs.READ_FILE)
        set_no_new_privs()
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)
    except (landlock.LandlockError, OSError) as error:
        return f"Landlock is not available ({error})"
    return _self_test(lambda: os.listdir("/"), "Landlock did not hide the root folder")


def _add_rule(rules: Any, call: str, *conditions: object, error: int | None = None) -> None:
    """Allows the call, or makes it answer with `error`."""
    action = seccomp.ALLOW if error is None else seccomp.ERRNO(error)
    with contextlib.suppress(OSError):  # unknown to this libseccomp, so it stays refused
        rules.add_rule(action, call, *conditions)


def _equals(position: int, value: int, mask: int = 0xFFFFFFFF) -> object:
    return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)


@cache
def _rules_of_every_worker() -> Any:
    # ENOSYS makes the C library fall back, from clone3 to clone for one.
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    rules.set_attr(seccomp.Attr.CTL_TSYNC, 1)
    rule = partial(_add_rule, rules)
    for call in _ALLOWED_CALLS:
        rule(call)
    for call in _IGNORED_CALLS:
        rule(call, error=0)
    for call in ("listxattr", "llistxattr", "flistxattr"):  # an answer that shutil.copy2 expects
        rule(call, error=errno.ENOTSUP)
    for call in ("socket", "execve", "fork", "vfork"):
        rule(call, error=errno.EPERM)
    # Before Linux 6.2, Landlock lets a read-only open truncate.
    rule("openat", _equals(2, 0, os.O_TRUNC))
    for mode in (os.O_WRONLY, os.O_RDWR):
        rule("openat", _equals(2, mode, os.O_ACCMODE))
    rule("clone", _equals(0, _CLONE_THREAD, _CLONE_THREAD))
    rule("clone", _equals(0, 0, _CLONE_THREAD), error=errno.EPERM)
    rule("prlimit64", _equals(0, 0), seccomp.Arg(2, seccomp.EQ, 0))
    rule("socketpair", _equals(0, socket.AF_UNIX), _equals(1, socket.SOCK_STREAM, 0xF))
    for option in (_PR_SET_NAME, _PR_GET_NAME):
        rule("prctl", _equals(0, option))
    for command in _FCNTL_COMMANDS:
        rule("fcntl", _equals(1, command))
    for command in (fcntl.F_SETLK, fcntl.F_SETLKW):  # SQLite locks, though nobody else is there
        rule("fcntl", _equals(1, command), error=0)
    for request in _IOCTL_REQUESTS:
        rule("ioctl", _equals(1, request))
    return rules


def restrict_system_calls(device: str) -> str:
    if seccomp is None:
        return "libseccomp is not installed"
    try:
        rules = _rules_of_every_worker()
        for call in ("kill", "tgkill"):
            _add_rule(rules, call, _equals(0, os.getpid()))
        if device == "cuda":
            for family in _GPU_IOCTL_FAMILIES:
                _add_rule(rules, "ioctl", _equals(1, family, 0xFF00))
        rules.load()
    except OSError as error:
        return f"seccomp is not available ({error})"
    return _self_test(lambda: socket.socket().close(), "seccomp did not refuse a socket")


def _self_test(attempt: Callable[[], object], problem: str) -> str:
    try:
        attempt()
    except PermissionError:
        return ""
    return problem


def limit_resources(setup: Setup, device: str) -> None:
    """Refuse at once what the judge's polling would notice only a moment later."""
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: setup.disk_mb << 20}
    if device != "cuda":  # the driver maps far more than it uses
        limits[resource.RLIMIT_DATA] = psutil.Process().memory_info().data + (setup.memory_mb << 20)
        limits[resource.RLIMIT_NOFILE] = _MAX_OPEN_FILES
    for kind, limit in limits.items():
        with contextlib.suppress(ValueError):  # the limit in force is lower already
            resource.setrlimit(kind, (limit, limit))
