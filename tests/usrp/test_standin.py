"""The stand-in USRP objects when it should, so that its silence in other tests means something."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from usrp import standin

PRELUDE = "from usrp.standin.bench import *\nimport sys\nair = sys.argv[1]\n"

PROVOCATIONS = {
    "lo_unlocked": "Bench(air, 'lo=never').send()",
    "ref_unlocked": "b = Bench(air); b.source.set_clock_source('external', 0); b.listen()",
    "rate_coerced": "Bench(air, 'model=n310', rate=10e6).send()",
    "odd_ratio": "Bench(air, 'model=n210', rate=4e6).send()",
    "lo_offset": "Bench(air, rate=10e6, offset=11.5e6).send()",
    "lo_offset analog": "Bench(air, 'model=n210', rate=10e6, offset=16e6).send()",
    "shared_antenna": "b = Bench(air); b.source.set_antenna('TX/RX'); b.listen(b.send)",
    "outside_burst": "Bench(air, length='').send(np.zeros(900), [tag(400, 'tx_eob', True)])",
    "start_inside_burst": """
        Bench(air).send(burst(), [tag(0, 'length', 900), tag(9, 'length', 2191)])
    """,
    "unpadded_burst before": "Bench(air).send(burst(before=49))",
    "unpadded_burst after": "Bench(air).send(burst(after=49))",
    "over_range": "Bench(air).send(burst(amplitude=1.01))",
    # With no cable the edge never comes, however slowly this runs.
    "time_before_pps": """
        b = Bench(air)
        b.pass_edge()
        b.source.set_time_source('external', 0)
        b.source.set_time_next_pps(uhd.time_spec(5.0))
        b.listen()
    """,
    "time_set_near_pps": """
        b = Bench(air)
        wait(lambda: b.source.set_time_next_pps(uhd.time_spec(5.0)) or b.events('violation'))
    """,
    "time_lost": """
        b = Bench(air)
        b.source.set_time_now(uhd.time_spec(5.0))
        b.source.set_samp_rate(10e6)
        assert b.source.get_time_now().get_real_secs() < 5
    """,
    "reclocked_while_streaming": """
        b = Bench(air)
        b.listen(lambda: b.sink.set_time_source('none', 0))
    """,
    "opened_twice": """
        import subprocess
        b = Bench(air)
        again = f'from usrp.standin.bench import Bench; Bench({air!r})'
        subprocess.run([sys.executable, '-c', again], check=True)
    """,
}


@pytest.fixture
def run(module_path, tmp_path):
    """Run a script in a network namespace, and return the rules that device A saw broken."""

    def run(script, **env):
        env |= {"UHD_MODULE_PATH": module_path, "PYTHONPATH": Path(__file__).parents[1]}
        script = PRELUDE + textwrap.dedent(script)
        command = ["unshare", "-rn", sys.executable, "-c", script, tmp_path]
        subprocess.run(command, env=os.environ | env, check=True, timeout=120)
        return [e["rule"] for e in standin.journal(tmp_path, "A") if e["event"] == "violation"]

    return run


@pytest.mark.parametrize("case", PROVOCATIONS)
def test_each_rule_fires_alone(run, case):
    assert run(PROVOCATIONS[case]) == case.split()[:1]


@pytest.mark.parametrize("model", ["b210", "n210", "x310", "n310"])
def test_a_careful_caller_breaks_no_rule_and_hears_itself(run, model):
    assert not run(f"""
        b = Bench(air, 'model={model},gps=locked', rate=1.25e6, offset=8e6)
        assert b.sink.get_usrp_info()['mboard_id'] == '{model.upper()} stand-in'
        b.source.set_clock_source('gpsdo', 0)
        b.source.set_time_source('gpsdo', 0)
        second = b.source.get_mboard_sensor('gps_time', 0).to_int()
        b.source.set_time_next_pps(uhd.time_spec(second + 1))
        b.pass_edge()
        assert b.source.get_time_last_pps().get_full_secs() > second
        samples, _ = b.listen(lambda: b.send(burst(before=50, after=50)))
        heard = abs(samples) > 0.05
        assert heard.sum() == 2000
        assert abs(20 * np.log10(abs(samples[heard]).mean()) + 20) < 1
        assert abs(20 * np.log10(samples[~heard].std()) + 50) < 1
        [sent] = b.events('burst')
        assert (sent['samples'], sent['first_ns'] - sent['start_ns']) == (2100, 40_000)
    """)


def test_devices_hear_each_other_only_on_one_frequency(run):
    assert not run("""
        import subprocess
        def other(hz):
            code = f'from usrp.standin.bench import Bench; Bench({air!r}, "", "B", hz={hz}).send()'
            subprocess.run(['unshare', '-rn', sys.executable, '-c', code], check=True)
        samples, _ = Bench(air).listen(lambda: (other(5.9e9), other(5.91e9)))
        assert (abs(samples) > 0.05).sum() == 2000
    """)


def test_faults_leave_their_marks(run):
    assert not run("""
        b = Bench(air, 'overflow_at=0.01,underflow_every=2')
        b.source.set_time_now(uhd.time_spec(9.0))
        def send():
            b.send()
            b.send()
            stale = tag(0, 'tx_time', None)
            stale.value = pmt.make_tuple(pmt.from_uint64(1), pmt.from_double(0))
            b.send(burst(), [stale, tag(0, 'length', 2200)])
        samples, [(_, start), (offset, resumed)] = b.listen(send)
        assert (offset, round(resumed - start, 6)) == (10_000, 0.03)
        counts = [len(b.events(name)) for name in ('overflow', 'underflow', 'late', 'burst')]
        assert counts == [1, 1, 1, 2]
    """)


def test_a_search_lists_it_only_when_attached(run):
    # Not uhd.find_devices, which raises AttributeError in GNU Radio 3.10.5 and 3.10.11.
    count = "assert len(uhd.find(uhd.device_addr(''))) == "
    run(count + "1", STANDIN_ATTACHED="b210")
    run(count + "0", STANDIN_ATTACHED="")
