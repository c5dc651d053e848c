"""Files from other Debian releases and architectures, through this system's own mirror and keys."""
import os
import re
import subprocess
from pathlib import Path


def output(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE, **options).stdout


def private_apt(release, architecture, folder):
    """The options for an apt that knows only this release, and has nothing installed."""
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    mirror, *_ = output("apt-get", "indextargets", "--format", "$(REPO_URI)",
                        "Label: Debian").split()
    (folder / "sources.list").write_text(
        f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} {release} main\n")
    options = [f"-o{key}={value}" for key, value in {
        "Dir::Etc::sourcelist": folder / "sources.list", "Dir::Etc::sourceparts": "-",
        "Dir::State::lists": folder / "lists", "Dir::State::status": "/dev/null",
        "Dir::Cache": folder, "Acquire::Languages": "none", "APT::Sandbox::User": "root",
        "APT::Architecture": architecture, "APT::Architectures::": architecture,
        "APT::Install-Recommends": "false"}.items()]
    output("apt-get", *options, "update")
    return options


def unpack(options, packages, folder):
    output("apt-get", *options, "download", *packages, cwd=folder)
    files = folder / "partial"
    for archive in folder.glob("*.deb"):
        output("dpkg-deb", "-x", archive, files)
    for link in filter(Path.is_symlink, list(files.rglob("*"))):
        target = os.readlink(link)
        if target.startswith("/"):
            link.unlink()
            link.symlink_to(os.path.relpath(files / target[1:], link.parent))
    return files.rename(folder / "files")


def unpacked(release, package, cache, architecture="amd64"):
    """The folder with the package's files. A kernel's metapackage stands for what it needs."""
    folder = Path(cache) / release / package
    if (folder / "files").exists():
        return folder / "files"
    options = private_apt(release, architecture, folder)
    needs = output("apt-cache", *options, "depends", "--recurse", "--important", package)
    kernels = sorted(set(re.findall(r"^linux-(?:image|binary)-\d\S+", needs, re.M)))
    return unpack(options, kernels or [package], folder)


def system_root(release, packages, cache, architecture):
    """The files of these packages and of all that they need. Their archives lie beside it."""
    folder = Path(cache) / release / architecture
    if (folder / "files").exists():
        return folder / "files"
    options = private_apt(release, architecture, folder)
    plan = output("apt-get", *options, "install", "--simulate", *packages)
    return unpack(options, re.findall(r"^Inst (\S+)", plan, re.M), folder)
