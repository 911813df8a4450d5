//! What the parts of a name say about whether it is a file's.

/// Common endings of files. They outweigh a host or a member of the same shape, and other endings count too.
pub(super) const FILE: &str = "docx docm dotx doc xlsx xlsm xlsb xltx xls pptx pptm potx ppsx ppt pdf odt ods odp odg rtf \
    epub mobi vsdx wps hwp ofd md markdown mdx rst adoc asciidoc txt tex bib typ qmd rmd csv tsv jsonl ndjson json json5 \
    jsonc geojson yaml yml toml ini cfg conf plist properties xml xsd xsl xslt rss opml html htm xhtml mhtml css scss sass \
    less svg png jpg jpeg gif webp avif heic bmp tiff tif ico psd eps drawio excalidraw mmd puml gv mp3 m4a aac flac ogg \
    opus wav midi mp4 m4v mov avi mkv webm srt vtt m3u m3u8 ttf otf woff woff2 zip tar gz tgz bz2 xz zst 7z rar iso dmg \
    deb rpm apk jar whl exe dll wasm wat bin dat bak tmp log sql sqlite sqlite3 db parquet avro feather npy npz pkl h5 \
    hdf5 onnx gguf safetensors rds sav ics vcf eml mbox kml kmz gpx shp stl glb gltf fbx dxf dwg 3mf gcode blend fasta \
    fastq pdb xyz pem crt po pot xliff ipynb py pyi rs go js mjs cjs jsx ts tsx mts vue svelte astro java kt kts scala groovy \
    gradle swift dart rb erb php cs csproj sln cpp cxx hpp c h sh bash zsh fish ps1 bat cmd lua r jl hs exs erl clj zig nim \
    asm sol tf tfvars hcl nix proto graphql gql wit cmake mk dockerfile j2 hbs ejs diff patch pl pm cc do ml mm rdata rproj";

/// Whole names of files that have no ending.
pub(super) const WHOLE: &str = "Makefile Dockerfile Containerfile Jenkinsfile Justfile Procfile Gemfile Rakefile Pipfile \
    Vagrantfile Caddyfile Brewfile CODEOWNERS .gitignore .gitattributes .gitkeep .dockerignore .editorconfig .htaccess \
    .prettierrc .eslintrc .babelrc .nvmrc Cargo.lock yarn.lock poetry.lock uv.lock go.mod go.sum LICENSE LICENCE \
    COPYING README CHANGELOG CONTRIBUTING";

/// A name with one of these endings is taken for a host's.
pub(super) const HOST: &str = "com net edu gov mil info biz io dev co me tv fm cloud tech online site example invalid \
    localhost local internal eu uk us ca au nz de at ch fr be nl it es br mx se no dk fi cz ru ua tr cn hk tw jp kr sg vn \
    in org app";

/// Well-known hosts whose endings are also those of files.
pub(super) const SITES: &str = "bun.sh brew.sh esm.sh astral.sh helm.sh fly.sh docs.rs rustup.rs tokio.rs serde.rs \
    obsidian.md perl.org python.org wikipedia.org archive.org arxiv.org claude.ai x.ai mistral.ai notion.so";

/// Libraries that are called by these words and `.js`.
pub(super) const LOOKALIKES: &str = "node next nuxt vue react angular express nest ember backbone alpine solid three d3 \
    p5 chart reveal moment day pdf highlight socket plotly tensorflow transformers babylon pixi video anime paper \
    fabric leaflet mermaid tone matter ml5 brain passport knockout meteor electron cytoscape tesseract fuse ethers web3";

/// Words that stand before a dot in code, and seldom in a file's name.
pub(super) const RECEIVERS: &str = "os sys re np pd df plt tf torch math Math json JSON console logger logging window \
    process res req resp r response request ctx obj args props row err std fmt java System datetime pathlib asyncio \
    str dict Array Object String Promise requests shutil itertools functools subprocess pandas numpy time random com org";

/// Words that stand after a dot in code, and seldom in a file's name.
pub(super) const MEMBERS: &str = "name id length size count total value values keys items type path email status \
    state message error body text title url port host enabled debug level get set push pop append join split filter \
    sort parse load loads dump dumps read write open close run start stop init create update delete save find";

/// Words that stand before a slash in the name of a branch or a media type.
pub(super) const NAMESPACES: &str = "origin upstream refs feature feat fix bugfix hotfix release chore skillcell \
    application text image audio video multipart actions linux";

/// Common names of folders. With one of these before a slash, a word needs no ending to be a path.
pub(super) const FOLDERS: &str =
    "out output outputs dist build bin docs src results reports export exports scripts tmp";

/// The ASCII letters and digits after the last dot of a path's last part.
pub(super) fn of(path: &str) -> Option<&str> {
    let (_, rest) = path.rsplit('/').next()?.rsplit_once('.')?;
    rest.split(|c: char| !c.is_ascii_alphanumeric()).next().filter(|ending| !ending.is_empty())
}

/// Whether files with this ending have a media type.
pub(super) fn has_media_type(ending: &str) -> bool {
    !mime_guess::from_ext(ending).is_empty()
}

/// Whether the public suffix list has this ending as a top-level domain.
pub(super) fn is_domain(ending: &str) -> bool {
    psl::suffix(format!("name.{ending}").as_bytes()).is_some_and(|suffix| suffix.is_known())
}

/// Whether a name ends in a public suffix of several labels, such as `com.pl`.
pub(super) fn has_long_suffix(name: &str) -> bool {
    psl::domain(name.as_bytes()).is_some_and(|domain| domain.suffix().as_bytes().contains(&b'.'))
}

/// Whether one of these lists has `word`.
pub(super) fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
