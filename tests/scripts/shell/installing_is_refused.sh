pip install requests 2>&1 || echo "status $?"
python3 -m pip install requests 2>&1
npm install 2>&1
uv pip install requests 2>&1
npx -y prettier . 2>&1
