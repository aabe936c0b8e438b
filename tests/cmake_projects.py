"""Building and running C++ programs that use the core."""

import os
import subprocess
import sysconfig

import bagblend as bb

# cmake and ninja come from the test extra, and the environment need not be activated.
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


def run(*command):
    done = subprocess.run(command, env={**os.environ, "PATH": PATH}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder, "--parallel", str(bb.build_info()["threads"]))
    return folder
