"""The jobs. Each takes the steps of its skill's SKILL.md, and then opens the result outside the sandbox."""

import json
import re
import struct
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

from session import Failed, Session

NPM = ("GET https://registry.npmjs.org",)


@dataclass(frozen=True)
class Job:
    name: str
    # The skill's folder among the repositories, or nothing if it is beside this file.
    source: str
    run: Callable[[Session], None]
    hosts: tuple[str, ...] = ()


def expect(text: str, *parts: str) -> None:
    if missing := [part for part in parts if part not in text]:
        raise Failed(f"{missing} is not in:\n{text[:2000]}")


def part(session: Session, file: str, name: str) -> str:
    with zipfile.ZipFile(session.workspace / file) as archive:
        return archive.read(name).decode()


def expect_image(session: Session, file: str, start: bytes, least: int = 2000) -> bytes:
    path = session.workspace / file
    content = path.read_bytes() if path.exists() else b""
    if not content.startswith(start) or len(content) < least:
        raise Failed(f"{file} is no image, or an empty one")
    return content


def docx(session: Session) -> None:
    session.write(
        "make.js",
        """const { Document, Packer, Paragraph, HeadingLevel } = require('docx');
const fs = require('fs');
const heading = new Paragraph({ text: 'Terms', heading: HeadingLevel.HEADING_1 });
const children = [heading, new Paragraph('Pay within 30 days.')];
Packer.toBuffer(new Document({ sections: [{ children }] })).then(buffer => fs.writeFileSync('terms.docx', buffer));
""",
    )
    session.shell("npm install -g docx && node make.js")
    expect(session.shell("python scripts/office/validate.py terms.docx"), "PASSED")
    session.shell("python scripts/office/unpack.py terms.docx unpacked/")
    document = session.workspace / "unpacked/word/document.xml"
    mark = 'w:author="Claude" w:date="2025-01-01T00:00:00Z"'
    changed = (
        '<w:r><w:t xml:space="preserve">Pay within </w:t></w:r>'
        f'<w:del w:id="1" {mark}><w:r><w:delText>30</w:delText></w:r></w:del>'
        f'<w:ins w:id="2" {mark}><w:r><w:t>60</w:t></w:r></w:ins>'
        '<w:r><w:t xml:space="preserve"> days.</w:t></w:r>'
    )
    document.write_text(re.sub(r"<w:r>\s*<w:t[^>]*>Pay within 30 days.</w:t>\s*</w:r>", changed, document.read_text()))
    expect(session.shell("python scripts/office/pack.py unpacked/ edited.docx --original terms.docx"), "PASSED")
    expect(session.shell("pandoc --track-changes=all edited.docx -t markdown"), "[30]{.deletion", "[60]{.insertion")
    session.shell("python scripts/office/soffice.py --headless --convert-to pdf edited.docx")
    session.shell("pdftoppm -jpeg -r 60 edited.pdf page")
    expect(session.outside("pandoc", "edited.docx", "-t", "plain"), "Terms", "Pay within 60 days.")
    expect_image(session, "page-1.jpg", b"\xff\xd8")


def xlsx(session: Session) -> None:
    session.write(
        "make.py",
        """from openpyxl import Workbook
book = Workbook()
for row in [["Item", "Cost"], ["Rent", 1200], ["Power", 345], ["Total", "=SUM(B2:B3)"]]:
    book.active.append(row)
book.save("budget.xlsx")
""",
    )
    session.shell("python make.py")
    report = json.loads(session.shell("python scripts/recalc.py budget.xlsx 120"))
    expect(str(report), "'status': 'success'", "'total_formulas': 1")
    expect(session.shell("""python -c 'import pandas as pd; print(pd.read_excel("budget.xlsx"))'"""), "1545")
    expect(part(session, "budget.xlsx", "xl/worksheets/sheet1.xml"), "SUM(B2:B3)</f><v>1545</v>")


def pptx(session: Session) -> None:
    session.write(
        "make.js",
        """const pptxgen = require('pptxgenjs');
const deck = new pptxgen();
for (const title of ['Results', 'Next steps']) deck.addSlide().addText(title, { x: 1, y: 2, w: 8, h: 1, fontSize: 54 });
deck.writeFile({ fileName: 'deck.pptx' });
""",
    )
    session.shell('pip install "markitdown[pptx]" && npm install -g pptxgenjs && node make.js')
    expect(session.shell("python -m markitdown deck.pptx"), "Results", "Next steps")
    session.shell("python scripts/thumbnail.py deck.pptx")
    expect(part(session, "deck.pptx", "ppt/slides/slide2.xml"), "Next steps")
    expect_image(session, "thumbnails.jpg", b"\xff\xd8")


def pdf(session: Session) -> None:
    session.write(
        "make.py",
        """from reportlab.lib.pagesizes import letter
from reportlab.platypus import SimpleDocTemplate, Table
rows = [["Region", "Sales"], ["North", "120"], ["South", "340"]]
SimpleDocTemplate("sales.pdf", pagesize=letter).build([Table(rows, style=[("GRID", (0, 0), (-1, -1), 1, "black")])])
""",
    )
    session.shell("python make.py")
    extract = "import pdfplumber\nwith pdfplumber.open('sales.pdf') as pdf: print(pdf.pages[0].extract_tables())"
    expect(session.shell(f"python <<'END'\n{extract}\nEND"), "['North', '120'], ['South', '340']")
    session.shell("mkdir pages && python scripts/convert_pdf_to_images.py sales.pdf pages")
    expect(session.outside("pdftotext", "sales.pdf", "-"), "South", "340")
    expect_image(session, "pages/page_1.png", b"\x89PNG")


def slack_gif_creator(session: Session) -> None:
    session.write(
        "make.py",
        """from core.gif_builder import GIFBuilder
from core.validators import is_slack_ready
from PIL import Image, ImageDraw
builder = GIFBuilder(width=128, height=128, fps=10)
for step in range(12):
    frame = Image.new("RGB", (128, 128), (240, 248, 255))
    ImageDraw.Draw(frame).ellipse([step * 7, 40, step * 7 + 48, 88], fill=(220, 40, 40))
    builder.add_frame(frame)
builder.save("ball.gif", num_colors=48, optimize_for_emoji=True)
print("ready:", is_slack_ready("ball.gif"))
""",
    )
    expect(session.shell("pip install pillow imageio numpy && python make.py"), "ready: True")
    if struct.unpack("<HH", expect_image(session, "ball.gif", b"GIF89a")[6:10]) != (128, 128):
        raise Failed("ball.gif is not 128 by 128")


def mcp_builder(session: Session) -> None:
    session.write(
        "server.py",
        '''from mcp.server.fastmcp import FastMCP
server = FastMCP("sums_mcp")

@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b

server.run()
''',
    )
    session.write(
        "try_it.py",
        """import asyncio
from scripts.connections import create_connection
async def main():
    async with create_connection("stdio", command="python", args=["server.py"]) as connection:
        names = [tool["name"] for tool in await connection.list_tools()]
        print(names, await connection.call_tool("add", {"a": 40, "b": 2}))
asyncio.run(main())
""",
    )
    session.shell("python -m py_compile server.py")
    expect(session.shell("python try_it.py"), "['add']", "42")
    expect(session.shell("python scripts/evaluation.py --help"), "--transport")


def web_artifacts_builder(session: Session) -> None:
    session.shell("bash scripts/init-artifact.sh counter")
    session.write(
        "counter/src/App.tsx",
        """import { Button } from '@/components/ui/button'
export default function App() { return <Button className="m-8">Count to {40 + 2}</Button> }
""",
    )
    # Parcel fails on the newest @lezer/lr, and on the icon that Vite's template links to. By default it also ignores
    # a package's `exports`, which Radix needs.
    session.write("counter/pnpm-workspace.yaml", 'overrides:\n  "@lezer/lr": 1.4.9\n')
    session.shell("cd counter && sed -i '/rel=\"icon\"/d' index.html")
    session.shell("""cd counter && sed -i '1a "@parcel/resolver-default": {"packageExports": true},' package.json""")
    session.shell("cd counter && bash scripts/bundle-artifact.sh")
    browser = ["chromium", "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
    expect(session.outside(*browser, (session.workspace / "counter/bundle.html").as_uri()), ">Count to 42</button>")


def webapp_testing(session: Session) -> None:
    session.write(
        "site/index.html", "<button onclick=\"this.textContent = 'Clicked'\" style='font-size: 60px'>Go</button>"
    )
    session.write(
        "automation.py",
        """from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(headless=True)
    page = browser.new_page()
    page.goto("http://localhost:5173")
    page.wait_for_load_state("networkidle")
    page.click("button")
    print("the button says", page.inner_text("button"))
    page.screenshot(path="/tmp/inspect.png", full_page=True)
    browser.close()
""",
    )
    serve = '--server "cd site && python -m http.server 5173" --port 5173'
    expect(session.shell(f"python scripts/with_server.py {serve} -- python automation.py"), "the button says Clicked")
    session.shell("cp /tmp/inspect.png .")
    expect_image(session, "inspect.png", b"\x89PNG")


def using_git_worktrees(session: Session) -> None:
    session.write("package.json", '{"name": "app", "version": "1.0.0", "scripts": {"test": "node --test"}}')
    session.write("sum.test.js", "require('node:test')('sums', () => require('assert').equal(1 + 1, 2));")
    session.write("AGENTS.md", "Keep it small.")
    for command in [
        "init -q",
        "config user.name Test",
        "config user.email test@example.com",
        "add .",
        "commit -qm Start",
    ]:
        session.outside("git", *command.split())
    session.shell(
        "git check-ignore -q .worktrees || { echo .worktrees >> .gitignore; git add .gitignore; git commit -m Ignore; }"
    )
    session.shell(
        'project=$(basename "$(git rev-parse --show-toplevel)"); git worktree add .worktrees/auth -b feature/auth'
    )
    expect(session.shell("cd .worktrees/auth && npm install && npm test"), "pass 1")
    session.shell("cd .worktrees/auth && echo 'sign in' > auth.txt && git add auth.txt && git commit -m 'Add sign-in'")
    expect(session.outside("git", "worktree", "list"), ".worktrees/auth", "[feature/auth]")
    expect(session.outside("git", "log", "--format=%s", "feature/auth"), "Add sign-in\nIgnore\nStart")
    session.outside("git", "fsck", "--strict")


def sales_analysis(session: Session) -> None:
    session.write("sales.csv", "region,amount\n" + "".join(f"{'NSEW'[row % 4]},{row}\n" for row in range(1000)))
    session.write(
        "analyse.py",
        """import pandas as pd
import matplotlib.pyplot as plt
totals = pd.read_csv("sales.csv").groupby("region")["amount"].sum()
totals.to_csv("totals.csv")
totals.plot.bar(title="Sales by region")
plt.savefig("chart.png")
""",
    )
    session.shell("python analyse.py")
    expect((session.workspace / "totals.csv").read_text(), f"N,{sum(range(0, 1000, 4))}", f"W,{sum(range(3, 1000, 4))}")
    expect_image(session, "chart.png", b"\x89PNG")


def of_anthropic(run: Callable[[Session], None], hosts: tuple[str, ...] = ()) -> Job:
    name = run.__name__.replace("_", "-")
    return Job(name, f"anthropics/skills/skills/{name}", run, hosts)


JOBS = [
    *map(of_anthropic, [docx, xlsx, pptx, pdf, slack_gif_creator, mcp_builder, webapp_testing]),
    of_anthropic(web_artifacts_builder, NPM),
    Job("using-git-worktrees", "obra/superpowers/skills/using-git-worktrees", using_git_worktrees),
    Job("sales-analysis", "", sales_analysis),
]
