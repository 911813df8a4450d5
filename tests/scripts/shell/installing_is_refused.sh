pip install not-in-the-skill 2>&1 || echo "status $?"
python3 -m pip install not-in-the-skill 2>&1
npm install 2>&1
uv pip install not-in-the-skill 2>&1
npx -y prettier . 2>&1
