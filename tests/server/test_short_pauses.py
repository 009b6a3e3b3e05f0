import gc

from webui.patches import short_pauses


def test_full_collections_are_spaced_out_only_while_they_take_long(monkeypatch):
    usual, spacing = gc.get_threshold(), short_pauses.FullCollections()

    def collect(generation, seconds):
        clock = iter([0, seconds])
        monkeypatch.setattr(short_pauses.time, "thread_time", clock.__next__)
        for phase in ("start", "stop"):
            spacing(phase, {"generation": generation})
        return gc.get_threshold()

    try:
        assert collect(1, seconds=1) == usual
        assert collect(2, seconds=1) == (*usual[:2], 500)
        assert collect(2, seconds=0.01) == usual
    finally:
        gc.set_threshold(*usual)
