//! The gates that hold unless the user's config lifts them. Each group is patterns separated by `, `.

/// Neither readable nor writable.
pub(super) const HIDDEN: &[&str] = &[
    ".env*, .dev.vars",
    ".ssh, .gnupg, id_rsa, id_dsa, id_ecdsa, id_ecdsa_sk, id_ed25519, id_ed25519_sk",
    // Clouds and clusters.
    ".aws, .azure, .config/gcloud, .gsutil, .boto, .s3cfg, .oci, .aliyun, .kube, .config/doctl, .config/rclone",
    ".docker/config.json, .config/containers/auth.json, .terraformrc, .terraform.d/credentials.tfrc.json, .vault-token",
    // Git. A repository's config can hold a token in a remote's URL.
    ".git-credentials, .config/git/credentials, .git/config, .git/modules, .netrc, _netrc, .config/gh, .config/glab-cli, .config/hub",
    // Package managers and databases.
    ".npmrc, .yarnrc.yml, .pypirc, .config/pip/pip.conf, .cargo/credentials*, .gem/credentials, .m2/settings*.xml",
    ".gradle/gradle.properties, .composer/auth.json, .config/composer/auth.json, .config/pypoetry/auth.toml, .nuget/NuGet/NuGet.Config",
    ".cache/huggingface/token, .huggingface/token, .pgpass, .my.cnf",
    // Other agents' sign-ins.
    ".claude/.credentials.json, .claude.json, .codex/auth.json, .gemini/oauth_creds.json, .config/github-copilot",
    // Key rings and shell histories.
    "Library/Keychains, .local/share/keyrings, .local/share/kwalletd, .password-store, .*_history",
    // Browser profiles.
    ".mozilla, .config/mozilla, .thunderbird, .config/google-chrome*, .config/chromium, .config/microsoft-edge*, .config/BraveSoftware",
    ".config/vivaldi, .config/opera, snap/firefox, snap/chromium, .var/app/org.mozilla.*, .var/app/*chrom*",
    "Application Support/Google/Chrome*, Application Support/Chromium, Application Support/Firefox, Application Support/BraveSoftware",
    "Application Support/Microsoft Edge*, Application Support/Arc, Library/Safari, Library/Cookies",
    "AppData/Local/*/*/User Data, AppData/Roaming/Mozilla",
    // Through these, a file's content is another process's memory or environment.
    "/proc, /sys",
];

/// Exceptions to [`HIDDEN`]: templates hold no secrets.
pub(super) const TEMPLATES: &[&str] = &[".env*.example, .env*.sample, .env*.template, .env*.dist"];

/// Readable, never writable.
pub(super) const READ_ONLY: &[&str] = &[
    ".git, .gitconfig, .config/git",
    // The machine code of another installation of Skillcell.
    "*.skillcell-code",
    // Shell and session start-up.
    ".profile, .bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases, .zshrc, .zshenv, .zprofile, .zlogin, .zlogout",
    ".kshrc, .cshrc, .tcshrc, .xinitrc, .xprofile, .config/fish, .config/nushell, .config/powershell, Microsoft.PowerShell_profile.ps1",
    ".config/autostart, .config/systemd, .config/environment.d, Library/LaunchAgents",
    // Where agents load instructions, skills and MCP servers from.
    "AGENTS.md, AGENTS.override.md, AGENT.md, CLAUDE.md, CLAUDE.local.md, GEMINI.md, QWEN.md",
    ".agents, .agent, .claude, .claude-plugin, .codex, .cursor, .gemini, .qwen, .windsurf, .codeium, .continue, .roo, .kiro, .amazonq, .junie, .trae",
    ".opencode, .config/opencode, opencode.json, opencode.jsonc, .openclaw, .config/goose, .goosehints, .aider.conf.yml",
    ".cursorrules, .windsurfrules, .clinerules, .roorules, .mcp.json, .vscode/mcp.json, .zed/settings.json, claude_desktop_config.json",
    ".github/copilot-instructions.md, .github/instructions, .github/prompts, .github/agents, .github/skills, .github/hooks, .copilot, skillcell.lock",
];

/// The folders that package managers fill. They are large, and full of links.
pub(super) const INSTALLED_CODE: &str = ".venv, venv, site-packages, __pycache__, node_modules, .yarn";

/// Asked about before a write that a third party may have directed, since they later run outside the sandbox.
pub(super) const RUNS_LATER: &[&str] = &[
    // CI.
    ".github/workflows, .github/actions, .gitlab-ci.yml, .gitea/workflows, .forgejo/workflows, .circleci, .buildkite, .ci",
    ".travis.yml, .drone.yml, .woodpecker*, azure-pipelines.yml, bitbucket-pipelines.yml, Jenkinsfile",
    // Hooks and editors.
    ".husky, .githooks, .pre-commit-config.yaml, lefthook.y*ml, .gitattributes, .gitmodules",
    ".vscode, *.code-workspace, .idea, .zed, .devcontainer, .devcontainer.json, .vimrc, .exrc, .nvim.lua, .dir-locals.el",
    INSTALLED_CODE,
    ".local/bin",
    // Builds.
    "Makefile, GNUmakefile, justfile, Taskfile.y*ml, Rakefile, Gemfile, CMakeLists.txt, Dockerfile, docker-compose*.y*ml, compose.y*ml",
    "package.json, .pnpmfile.cjs, composer.json, build.rs, Cargo.toml, .cargo, rust-toolchain*, mise.toml, .mise.toml",
    "setup.py, setup.cfg, pyproject.toml, requirements.txt, tox.ini, noxfile.py, conftest.py, sitecustomize.py, usercustomize.py",
    "pom.xml, .mvn, mvnw, build.gradle*, settings.gradle*, gradlew",
];
