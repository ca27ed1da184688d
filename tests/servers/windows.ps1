# Runs a script of mudeck's in a real PowerShell, with stand-ins for the commands that only Windows
# has. Each takes the parameters that Microsoft documents for it, and notes its call in ~/calls.
param([Parameter(Mandatory)] [string] $Encoded)

$env:ProgramData = "$HOME/ProgramData"
$env:SystemRoot = 'C:\Windows'

function Write-Call([string] $Call) { Add-Content "$HOME/calls" $Call }

function Get-LocalUser {
    $name = if (Test-Path "$HOME/administrator") { Get-Content "$HOME/administrator" } else { 'Administrator' }
    [pscustomobject]@{ Name = 'Guest'; SID = 'S-1-5-21-1-2-3-501' }
    [pscustomobject]@{ Name = $name; SID = 'S-1-5-21-1-2-3-500' }
}

function Rename-LocalUser([Parameter(Mandatory)] [string] $SID, [Parameter(Mandatory)] [string] $NewName) {
    if ($SID -notlike '*-500') { throw "$SID is not the administrator" }
    Set-Content "$HOME/administrator" $NewName
}

function Set-LocalUser([Parameter(Mandatory)] [string] $Name, [Parameter(Mandatory)] [securestring] $Password) {
    Set-Content "$HOME/password" "$Name $([Net.NetworkCredential]::new('', $Password).Password)"
}

function Enable-LocalUser([Parameter(Mandatory)] [string] $Name) { Write-Call "enable $Name" }

function Get-Service { [CmdletBinding()] param([string] $Name) }

function Set-Service([Parameter(Mandatory)] [string] $Name, [string] $StartupType) {
    Write-Call "$Name is $StartupType"
}

function Start-Service([Parameter(Mandatory)] [string] $Name) { Write-Call "start $Name" }

function Add-WindowsCapability([switch] $Online, [Parameter(Mandatory)] [string] $Name) {
    Write-Call "install $Name"
}

function Get-NetFirewallRule { [CmdletBinding()] param([string] $Name) }

function New-NetFirewallRule(
    [string] $Name, [Parameter(Mandatory)] [string] $DisplayName, [string] $Protocol, [int] $LocalPort
) {
    Write-Call "admit $Protocol $LocalPort"
}

function New-ItemProperty([Parameter(Mandatory)] [string] $Path, [string] $Name, [string] $Value, [switch] $Force) {
    if (-not (Test-Path $Path)) { throw "Cannot find path '$Path' because it does not exist." }
    Write-Call "$Name is $Value"
}

function icacls { Write-Call "icacls $($args[1..9])" }

# The instance's metadata service, which takes only requests that have a token.
function Invoke-RestMethod([Parameter(Mandatory)] [string] $Uri, [string] $Method = 'Get', [hashtable] $Headers) {
    if ($Uri -like '*/latest/api/token' -and $Method -eq 'Put' -and $Headers['X-aws-ec2-metadata-token-ttl-seconds']) {
        return 'a-token'
    }
    if ($Uri -like '*/latest/meta-data/public-keys/0/openssh-key' -and $Headers['X-aws-ec2-metadata-token'] -eq 'a-token') {
        return Get-Content -Raw "$HOME/key-pair"
    }
    throw '401 Unauthorized'
}

New-Item -ItemType Directory -Force "$HOME/registry/SOFTWARE" | Out-Null
New-PSDrive HKLM -PSProvider FileSystem -Root "$HOME/registry" | Out-Null
. ([scriptblock]::Create([Text.Encoding]::Unicode.GetString([Convert]::FromBase64String($Encoded))))
