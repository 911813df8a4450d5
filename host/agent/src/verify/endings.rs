//! What the end of a name says about whether it is a file's.

/// A name with one of these endings is taken for a file's.
pub(super) const FILE: &str = "docx docm dotx doc xlsx xlsm xlsb xltx xls pptx pptm potx ppsx ppt pdf odt ods odp odg rtf \
    epub mobi vsdx wps hwp ofd md markdown mdx rst adoc asciidoc txt tex bib typ qmd rmd csv tsv jsonl ndjson json json5 \
    jsonc geojson yaml yml toml ini cfg conf plist properties xml xsd xsl xslt rss opml html htm xhtml mhtml css scss sass \
    less svg png jpg jpeg gif webp avif heic bmp tiff tif ico psd eps drawio excalidraw mmd puml gv mp3 m4a aac flac ogg \
    opus wav midi mp4 m4v mov avi mkv webm srt vtt m3u m3u8 ttf otf woff woff2 zip tar gz tgz bz2 xz zst 7z rar iso dmg \
    deb rpm apk jar whl exe dll wasm wat bin dat bak tmp log sql sqlite sqlite3 db parquet avro feather npy npz pkl h5 \
    hdf5 onnx gguf safetensors rds sav ics vcf eml mbox kml kmz gpx shp stl glb gltf fbx dxf dwg 3mf gcode blend fasta \
    fastq pdb xyz pem crt po pot xliff ipynb py pyi rs go js mjs cjs jsx ts tsx mts vue svelte astro java kt kts scala groovy \
    gradle swift dart rb erb php cs csproj sln cpp cxx hpp c h sh bash zsh fish ps1 bat cmd lua r jl hs exs erl clj zig nim \
    asm sol tf tfvars hcl nix proto graphql gql wit cmake mk dockerfile j2 hbs ejs diff patch";

/// Whole names of files that have no ending.
pub(super) const WHOLE: &str = "Makefile Dockerfile Containerfile Jenkinsfile Justfile Procfile Gemfile Rakefile Pipfile \
    Vagrantfile Caddyfile Brewfile CODEOWNERS .gitignore .gitattributes .gitkeep .dockerignore .editorconfig .htaccess \
    .prettierrc .eslintrc .babelrc .nvmrc Cargo.lock yarn.lock poetry.lock uv.lock go.mod go.sum";

/// A name with one of these endings is taken for a host's.
pub(super) const HOST: &str = "com net edu gov mil info biz io dev co me tv fm cloud tech online site example invalid \
    localhost local internal eu uk us ca au nz de at ch fr be nl it es br mx se no dk fi cz ru ua tr cn hk tw jp kr sg vn";

/// Products and functions whose names look like files'.
pub(super) const LOOKALIKES: &str = "node.js next.js nuxt.js vue.js react.js angular.js express.js nest.js ember.js \
    backbone.js alpine.js solid.js three.js d3.js p5.js chart.js reveal.js moment.js day.js pdf.js highlight.js \
    socket.js plotly.js console.log math.log np.log logger.log res.json response.json docs.rs";

/// Whether one of these lists has `word`.
pub(super) fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
