# `timeout` starts a fresh `bash -c`, as the shell tool does.
line() { timeout 20 bash -c "$1"; }
name=$(basename "$SKILL_DIR")
mkdir scripts && echo 'echo "from the workspace"' >scripts/report.sh
line 'bash scripts/report.sh relative'
line 'echo "$(./scripts/report.sh by path)"'
line 'source lib/greet.sh && greet you'
line 'sh "{baseDir}/scripts/report.sh" placeholder'
line "~/.claude/skills/$name/scripts/report.sh installed"
line "cd skills/$name/scripts && bash ./report.sh inside >/dev/null && echo entered"
line 'case ./a.sh in b|./a.sh) echo pattern ;; esac'
line 'cat scripts/report.sh; cat <<END
bash scripts/report.sh
END'
bash scripts/report.sh
