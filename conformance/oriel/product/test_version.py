"""oriel --version names the commit that was built, wherever the source came from."""

import hashlib
import shutil
from pathlib import Path

from harness import SOURCE, TOP_LEVEL, VERSION, ScratchTest, run


class Version(ScratchTest):
    def git(self, *words: str) -> str:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return run("git", *author, *words, cwd=self.scratch).strip()

    def commit(self) -> str:
        self.git("commit", "-q", "--no-gpg-sign", "--allow-empty", "-m", "Change nothing")
        return self.git("rev-parse", "HEAD")[:12]

    def assert_shows(self, source: Path, note: str) -> None:
        if not (source / "b").exists():
            run("cmake", "-S", ".", "-B", "b", "-DCMAKE_BUILD_TYPE=None", cwd=source)
        run("cmake", "--build", "b", "--target", "oriel_launcher", cwd=source)
        self.assertEqual(run(source / "b/bin/oriel", "--version"), f"oriel {VERSION} ({note})\n")

    def test_checkout_archive_and_bare_copy(self) -> None:
        # The archive and the copy lie inside the checkout, whose commit is not theirs.
        checkout, bare = self.scratch, self.scratch / "bare"
        run("cp", "-R", *(SOURCE / name for name in TOP_LEVEL), checkout)
        script = checkout / "ci/package/Commit.cmake"
        lines = script.read_text().splitlines()  # this source may be from an archive itself
        blank = 'set(commit "$Format:%H$")'
        script.write_text("\n".join(blank if "set(commit " in line else line for line in lines))
        bare.mkdir()
        run("cp", "-R", *TOP_LEVEL, bare, cwd=checkout)
        self.git("init", "-q")
        self.git("add", *TOP_LEVEL)

        first = self.commit()
        tarball, easyconfig = map(Path, run(checkout / "ci/package/release", checkout).splitlines())
        self.assertIn(f"version = '{VERSION}'", easyconfig.read_text())
        self.assertIn(hashlib.sha256(tarball.read_bytes()).hexdigest(), easyconfig.read_text())
        self.assert_shows(checkout, f"commit {first}")
        second = self.commit()
        self.git("tag", "-a", "-m", "A tag hides no commit", "tagged")
        self.assert_shows(checkout, f"commit {second}")
        (checkout / "LICENSE").write_text("")
        self.assert_shows(checkout, f"commit {second}, modified")

        shutil.unpack_archive(tarball, checkout)
        self.assert_shows(checkout / f"oriel-{VERSION}", f"commit {first}")
        self.assert_shows(bare, "commit unknown")
