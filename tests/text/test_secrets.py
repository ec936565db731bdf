import json
import random
import string

import pytest

from custodian.text.secrets.masking import mask


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = made_up(32, "0123456789abcdef")
KEYS = [
    *(prefix + made_up(36) for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "hf_")),
    *(prefix + made_up(36) for prefix in ("sk_" + "live_", "xoxb-1234-", "AIza", "npm_", "tskey-auth-", "hvs.")),
    "AKIA" + made_up(16, string.ascii_uppercase),
    "eyJ" + made_up(20) + ".eyJ" + made_up(40) + "." + made_up(43),
    "custodian_my.agent_" + made_up(56, "0123456789abcdef"),
]
LINES = [made_up(length, string.ascii_letters + "+/") for length in (64, 65, 66, 12)]
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))

# {} stands for the secret.
PLACES = [
    "The label printer's admin password is {}.",
    "The password for the guest network is {}, and it changes in May.",
    "The password to the shed is {}",
    "The wifi code is {}.",
    "my wifi password's {}",
    "I changed the router password to {} yesterday.",
    "The database password was reset to {}.",
    "Log in as admin with password {} and then change it.",
    "The password is now {}",
    'The passphrase is "{}".',
    "The password I use for the bank is {}.",
    "Use {} as the password.",
    "{} is the admin password.",
    "Password: {}",
    "**Password:** {}",
    "Password:\n{}",
    "The password is:\n\n{}",
    "The password\nis {}",
    "The password  is  {}",
    "The password\xa0is\xa0{}",
    "Password:\n```\n{}\n```",
    "password: |\n  {}",
    "password (staging): {}",
    "The API key for the weather service is {}.",
    "Our client secret is `{}`.",
    "The deploy token is {}",
    "user: admin, pass: {}",
    "pw {}",
    "The login is admin / {}",
    "Credentials: admin:{}",
    "Das Passwort lautet {}.",
    "La contraseña del router es {}.",
    "Le mot de passe est {}",
    "数据库密码是{}。",
    "export DB_PASSWORD={}",
    "PGPASSWORD={} psql -h alder",
    "AWS_SECRET_ACCESS_KEY={}",
    "SECRET_KEY_BASE = '{}'",
    "apiKey: {}",
    "X-Api-Key: {}",
    '{{"user": "ann", "password": "{}", "port": 5432}}',
    "{{'access_token': '{}'}}",
    "<password>{}</password>",
    "Server=db;Password={};Timeout=30",
    "postgres://app:{}@db.example.org:5432/orders",
    "redis://:{}@cache.example.org",
    "https://example.org/feed?token={}&page=2",
    "Authorization: Bearer {}",
    'curl -H "Authorization: Basic {}" https://example.org',
    "curl -u ann:{} https://example.org",
    "mysql -u root -p{} orders",
    "sshpass -p '{}' ssh alder",
    "redis-cli -h cache -a {} ping",
    "docker login -u ann -p {} registry.example.org",
    "restic --password {} snapshots",
    "CREATE USER ann WITH PASSWORD '{}';",
    "CREATE USER ann IDENTIFIED BY '{}';",
    "x-auth-token: {}",
    "The admin password has been {} since March.",
    "I reset the password. It is now {}.",
    "The password Mira chose is {}.",
    "STRIPE_KEY={}",
    "| password | {} |",
    "- name: DB_PASSWORD\n  value: {}",
    "echo {} | sudo -S reboot",
    '{{"name":"API_TOKEN","value":"{}"}}',
    '[{{"value": "{}", "key": "db_password"}}, {{"value": "alder-77x", "key": "host"}}]',
    '{{"Name": "/app/DbPassword", "Type": "SecureString", "Value": "{}"}}',
    '{{\n  "ParameterKey": "ApiKey",\n  "ParameterValue": "{}"\n}}',
    '<add key="ApiKey" value="{}"/>',
    '<entry key="mail.password">{}</entry>',
    "<key>Password</key>\n<string>{}</string>",
    "<name>db.password</name><value>{}</value>",
    'name = "DB_PASSWORD"\nvalue = "{}"',
    "| Host | Password | Note |\n|---|:--|---|\n| alder | `{}` | r-7 |\n| b | ask Mira | x |\n\n| a | b7 | c |",
    " user | api_key\n------+--------\n ann  | {}\n(1 row)",
    "url,username,password\nexample.org,ann,{}",
    '"user","Password","port"\r\n"ann","{}","80"\r\n',
    "User\tPassword\nann\t{}\n",
    "USER    PASSWORD    ROLE\nann     {}    editor",
    "The router takes admin / {}.",
    "Sign in as ann@example.org / {}",
    'echo "deploy:{}" | sudo chpasswd',
    "chpasswd <<< 'deploy:{}'",
    "db.example.org:5432:orders:app:{}",
    "# .pgpass\n*:*:*:postgres:{}\n",
    "scott/{}@orcl",
    "sqlplus -s scott/{}@sales",
    "jdbc:oracle:thin:scott/{}@//alder:1521/sales",
]
HARMLESS = [
    "**Token usage:** low",
    "- **Password policy:** strict",
    "**Secret rotation** is monthly.",
    "The stop token is <|im_end|>.",
    'eos_token = "<|endoftext|>"',
    "The token is <|eot_id|>",
    "The design token is color.primary.500.",
    "Use the token spacing.large for margins.",
    "The colour token is brand-500x.",
    "GPIO pin: 1024",
    "LED_PIN = 1024",
    "The password is lowercase.",
    '{"name": "TOKEN_LIMIT", "value": "4096000x"}',
    '[{"name": "API_TOKEN"}, {"name": "host", "value": "alder-77x"}]',
    "| Model | Tokens | Pass |\n|---|---|---|\n| small | 1200000 | v1.2-rc3 |",
    "| Token | Value |\n|---|---|\n| color.primary.500 | #0055ff |",
    "| Host | Password |\n|---|---|\n| alder | - |\n| birch | none |\n| cedar | $CEDAR_PW |\n| elm | Bitwarden |",
    "It asks for user, password, email\nand then name, street, town",
    "Roles are admin / editor / viewer, and root / nvme0n1p2 is full.",
    "uses: actions/setup-node@v4 and acme/s3-sync@main",
    "Listening on fe80:1234:abcd:ef01:2345 and 2001:4860:beef:cafe:1",
    "app.py:1204:def:main:x",
    "The password is stored in the vault.",
    "The token expires hourly.",
    "The token is valid for 24 hours.",
    "The password is in 1Password.",
    "The password was changed on 2026-03-04.",
    "The password is wrong.",
    "The password is the same as before.",
    "The wifi password is written on the fridge.",
    "The password manager is Bitwarden.",
    "Passwords are hashed with argon2id.",
    "Passwords must be 12 characters or more.",
    "The password for the NAS is known only to Mira.",
    "Password: ask Mira",
    "Password reset emails go to spam.",
    "Send the password to Henrike.",
    "Never commit a password to GitHub.",
    "Password login is disabled on web-01.",
    "The API key is in OPENAI_API_KEY.",
    "The API key is read from ~/.config/app/key.txt.",
    "The API key for staging is rotated monthly.",
    "Set DB_PASSWORD before starting.",
    "DB_PASSWORD=$DB_PASSWORD",
    "password: ${{ secrets.DB }}",
    "PASSWORD_FILE=/run/secrets/db1",
    'password = os.environ["DB_PASSWORD"]',
    "max_tokens=4096",
    "tokens = parser.parse(text)",
    "The token limit is 128000.",
    "We spent 1200000 tokens on gpt-4o-2024-08-06.",
    "The secret is patience.",
    "The secret to good bread is time.",
    "The secret ingredient is cardamom.",
    "Secret Santa is on 2026-12-18.",
    "The spare key is under the blue pot.",
    "The primary key is customer_id.",
    "The tests pass on python3.12.",
    "The bus pass is 45 euros.",
    "Pin numpy to 2.4.6.",
    "The reset pin is 17.",
    f"Commit {made_up(40, '0123456789abcdef')} fixed the token refresh.",
    f"The cache key is {HEX}.",
    f"The image is sha256:{HEX}{HEX}.",
    "The token's id is 123e4567-e89b-12d3-a456-426614174000.",
    f"ssh-ed25519 AAAA{made_up(60)} ann@desk",
    "git@example.org:team/repo.git",
    "https://example.org:8443/users/ann@example.org",
    "The task-management-dashboard-v2 project uses sk-learn.",
    "mysql -u root -p orders",
    "The bearer of the ticket may enter.",
    f"The file starts with {BEGIN} and must stay private.",
    "The cookie is stale.",
    "The token parser broke, the bad commit is 3f2a9c1d8e7b.",
    f"Reverted auth to {made_up(40, '0123456789abcdef')}.",
    f"The last commit where the tests pass is {made_up(40, '0123456789abcdef')}.",
    f"The commit that fixed the token is {HEX}.",
]


@pytest.mark.parametrize("key", KEYS, ids=lambda key: key[:8])
def test_a_vendors_key_is_masked_wherever_it_stands(key):
    assert mask(f"Try ({key}), twice.") == "Try ([secret]), twice."
    assert mask(json.dumps(f"a\n{key}")) == json.dumps("a\n[secret]")


@pytest.mark.parametrize("secret", ["plum-7731-otter", HEX, "Tr0ub4dor_3x"])
def test_only_the_secret_is_masked_in_each_place_plain_or_inside_json(secret):
    for encode in (str, json.dumps, lambda text: json.dumps({"text": text, "id": "n-1"})):
        masked = [mask(encode(place.format(secret))) for place in PLACES]
        assert masked == [encode(place.format("[secret]")) for place in PLACES]
        assert [mask(text) for text in masked] == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("The password is swordfish.", "The password is [secret]."),
        ("The passphrase is violet tractor lemon cliff.", "The passphrase is [secret]."),
        ('The password is "two words".', 'The password is "[secret]".'),
        ("The password changed from plum77 to pear88.", "The password changed from [secret] to [secret]."),
        ("Cookie: id=plum-7731-otter; theme=dark", "Cookie: [secret]"),
        ("I set the password to swordfish.", "I set the password to [secret]."),
        ("The card's PIN is 4821.", "The card's PIN is [secret]."),
        ("The password is p@ss;w0rd&more!", "The password is [secret]"),
        ("amqp://ann:p@ss/w0rd@queue.example.org/", "amqp://ann:[secret]@queue.example.org/"),
        ('{"password": "cut off in the mid', '{"password": "[secret]'),
        ('{"text": "the \\u0070assword is plum77", ', '{"text": "the \\u0070assword is [secret]", '),
    ],
)
def test_awkward_secrets_are_masked_whole(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("break_", ["\n", "\r\n", "\\n", " "])
@pytest.mark.parametrize(
    "lines", [[BEGIN, *LINES, END], [BEGIN, *LINES[:3]], [*LINES, END]], ids=["whole", "head", "tail"]
)
def test_a_private_key_is_masked_even_when_cut_off(lines, break_):
    assert mask(f"Key: {break_.join(lines)}, from the desk.") == "Key: [secret], from the desk."


def test_talk_of_secrets_and_random_looking_ids_stay():
    assert [mask(text) for text in HARMLESS] == HARMLESS
    assert [mask(json.dumps([text, "x"])) for text in HARMLESS] == [json.dumps([text, "x"]) for text in HARMLESS]


def test_masking_twice_is_masking_once_for_any_jumble():
    rng = random.Random(0)
    pieces = [*" ".join([*PLACES, *HARMLESS]).split(), BEGIN, END, HEX, "[secret]", "\\u0041", "\\", "\ud800", *KEYS]
    for _ in range(1000):
        text = "".join(rng.choice(pieces) + rng.choice([" ", " ", "", "\n", "="]) for _ in range(8))
        assert mask(once := mask(text)) == once, text


def test_a_plain_word_in_a_password_column_is_masked():
    table = "| Host | Password |\n|---|---|\n| alder | {} |\n| birch | {} |"
    assert mask(table.format("swordfish", "4821")) == table.format("[secret]", "[secret]")
