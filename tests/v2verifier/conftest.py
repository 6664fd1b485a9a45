import pytest
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec


class Lab:
    """A V2Verifier folder."""

    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def key(self, number, curve=None, encryption=None):
        key = ec.generate_private_key(curve or ec.SECP256R1())
        form = pem.Encoding.PEM, pem.PrivateFormat.TraditionalOpenSSL
        self.write(
            f"keys/{number}/p256.key", key.private_bytes(*form, encryption or pem.NoEncryption())
        )
        return key

    def init(self, section="remoteConfig", vehicles=2):
        self.write("coords/east", "".join(f"{25 + x},52.5\n" for x in range(11)))
        self.write("coords/south", "".join(f"212.5,{95 + y}\n" for y in range(21)))
        self.write("coords/own", "".join(f"{60 + x},52.5\n" for x in range(21)))
        return self.write(
            "init.yml",
            f"{section}:\n  numberOfVehicles: {vehicles}\n"
            "  traceFiles: [coords/east, coords/south, coords/absent]\n  traceLength: 6\n"
            "localConfig:\n  tracefile: coords/own\nspoofer:\n  traceFile: coords/gone\n",
        )

    def config(self, more="", messages=10):
        for number in range(3):
            rows = (f"{25 + x},{52.5 + 10 * number},0,0,90\n" for x in range(100))
            self.write(f"trace_files/{number}.csv", "".join(rows))
        scenario = f'"numVehicles":2,\n\t\t"numMessages":{messages}{more}'
        return self.write("config.json", f'{{\n\t"scenario": {{\n\t\t{scenario}\n\t}}\n}}')


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "lab")
