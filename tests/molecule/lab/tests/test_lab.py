from tests.lab.machine import wait_until

PLAYBOOK = "tests/molecule/lab/converge.yml"


def test_modules_are_counted_where_they_ran(play):
    run = play(PLAYBOOK)
    assert run.executions == {"one": {"ping": 1}, "two": {"ping": 1}, "front": {"stat": 2}}
    assert run.recap["one"]["ok"] == 2
    assert run.changed == 0


def test_a_run_can_be_killed(lab, play):
    run = play(PLAYBOOK, variables={"linger": 41}, kill_when=lambda output: "Linger" in output)
    assert run.killed
    assert not run.recap
    wait_until(lambda: lab.run("pgrep", "--full", "linger.: 41", check=False).returncode == 1, "its workers to end", 20)


def test_an_unreachable_node_still_reaches_its_peers(lab, play):
    with lab.unreachable("two"):
        recap = play(PLAYBOOK, check=False).recap
        greeting = lab.exec("two", f"socat -T30 -u TCP:{lab.address('one')}:22,readbytes=4 -").stdout
    assert (recap["one"]["unreachable"], recap["two"]["unreachable"]) == (0, 1)
    assert greeting.startswith("SSH-")


def test_packages_install_with_no_network(node):
    assert not node("one").package("tree").is_installed
    node("one").check_output("apt-get update && apt-get install --yes tree")
    assert node("one").package("tree").is_installed


def test_a_restart_keeps_the_machine_and_a_wipe_replaces_it(lab, node):
    def identity(name):
        return node(name).file("/etc/machine-id").content_string

    before = identity("two")
    assert before != identity("one")
    lab.stop("two")
    lab.start("two")
    assert identity("two") == before
    lab.wipe("two")
    assert identity("two") != before


def test_the_balancer_finds_the_server_that_is_up(lab):
    lab.exec("two", "systemd-run python3 -m http.server --directory /etc 6443")
    url = f"http://{lab.address('front')}:6443/hostname"
    wait_until(lambda: lab.run("curl", "--noproxy", "*", url, check=False).stdout.strip() == "two", "haproxy", 30)
