import zipapp
from pathlib import Path

root = Path(__file__).parent
(root / "dist").mkdir(exist_ok=True)
zipapp.create_archive(root / "src", root / "dist/payroll.pyz", main="cli:main")
