# shellcheck shell=sh
PATH=$PATH:/usr/local/bin:/opt/cinc/bin:/opt/chef/bin
client=$(command -v cinc-client || command -v chef-client) || {
    echo 'mudeck-chef-status 127'
    exit 0
}
as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo -n "$@"; fi
}

# In memory, since the data bags hold secrets.
repository=$(mktemp -d /dev/shm/mudeck-chef.XXXXXX) || exit 1
trap 'as_root rm -rf "$repository" || rm -rf "$repository"' EXIT
trap 'exit 1' HUP INT PIPE TERM
tar -xzf - -C "$repository" || exit 1
as_root "$client" --local-mode --no-fork --no-color --force-formatter --format doc \
    --config "$repository/client.rb" --json-attributes "$repository/node.json" </dev/null
printf '\nmudeck-chef-status %s\n' "$?"
