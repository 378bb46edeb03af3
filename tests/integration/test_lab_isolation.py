from tests.lab.machine import run


def test_loopback_is_the_only_interface_that_is_up():
    assert [line.split()[0] for line in run("ip", "-brief", "link", "show", "up").stdout.splitlines()] == ["lo"]


def test_the_api_server_stores_objects(kubectl):
    kubectl("create", "configmap", "greeting", "--from-literal=text=hello")
    assert kubectl("get", "configmap", "greeting", "--output=jsonpath={.data.text}") == "hello"
