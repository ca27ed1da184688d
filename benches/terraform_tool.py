"""Terraform and its AWS provider, from conda-forge, set up to run with no registry."""

import os
import subprocess
from pathlib import Path

TOOLS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "mudeck-terraform")
#: Terraform would otherwise ask HashiCorp whether it is up to date.
OFFLINE = {"CHECKPOINT_DISABLE": "1"}


def aws_provider() -> Path:
    [provider] = (
        path for path in TOOLS.rglob("terraform-provider-aws*") if path.is_file() and os.access(path, os.X_OK)
    )
    return provider


def terraform_for(home: str | Path) -> str:
    """Installs Terraform if it is missing, points this HOME at the provider, and returns the binary's path."""
    binary = TOOLS / "bin/terraform"
    if not binary.exists():
        subprocess.run(
            ["micromamba", "create", "-y", "-p", TOOLS, "-c", "conda-forge", "terraform", "terraform-provider-aws"],
            check=True,
        )
    # An override needs no `terraform init`.
    Path(home, ".terraformrc").write_text(
        f'provider_installation {{\n  dev_overrides {{ "hashicorp/aws" = "{aws_provider().parent}" }}\n}}\n'
    )
    return str(binary)
