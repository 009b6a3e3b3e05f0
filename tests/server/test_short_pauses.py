from tests.support.server import python, write_files

SCRIPT = """
    import gc, weakref
    from webui.patches import short_pauses

    class Page:
        def __init__(self):
            self.cycle = self

    def outlives_a_collection(while_open):
        page = Page()
        kept = while_open()
        gc.collect()
        page = weakref.ref(page)
        gc.collect()
        print(page() is not None)
        return page

    gc.disable()
    short_pauses._LONG_SECONDS, short_pauses._THAW_SECONDS = -1, 3600
    short_pauses.keep_pauses_short()
    outlives_a_collection(while_open=list)
    frozen = outlives_a_collection(while_open=lambda: [[] for _ in range(200_000)])
    gc.callbacks[-1]._thaw_at = 0
    gc.collect()
    print(frozen() is not None)
"""


def test_only_what_lives_beside_a_growing_heap_is_frozen_and_it_is_thawed_in_time(tmp_path):
    done = python(write_files(tmp_path, {"script.py": SCRIPT}) / "script.py")
    assert done.stdout.split() == ["False", "True", "False"], done.stderr
