from focus_mm.utils.code_digests import digest_code


def test_only_what_the_code_does_counts(tmp_path):
    def digest(text):
        (tmp_path / 'a.py').write_text(text)
        return digest_code([tmp_path / 'a.py'])

    plain = digest('def f():\n    return 1')
    assert digest('import os\ndef f( ):\n    """Why."""\n    return 1  # So.') == plain
    assert digest('def f():\n    return 2') != plain
