"""English words that tell a sentence about a secret from the secret itself."""

from custodian.text.dates.calendar import WEEKDAYS

# "API key" and "signing key" are secrets; "spare key" and "sort key" are not.
NAMES_A_SECRET_KEY = (
    *("api", "secret", "access", "private", "signing", "encryption", "master", "license", "licence", "auth", "app"),
    *("account", "client", "shared", "recovery", "service", "admin", "product", "subscription", "wifi", "fi", "wpa"),
    *("wpa2", "hmac", "session", "activation", "openai", "anthropic", "stripe", "aws", "mailgun", "sendgrid", "twilio"),
)
NAMES_NO_SECRET = frozenset(
    {"public", "cache", "primary", "foreign", "sort", "partition", "idempotency", "host", "gpg", "boarding", "bus"}
)
# Tokens that are pieces of text, of a design or of a game.
TOKENS_OF_TEXT = frozenset(
    """stop end start eos bos eot eof pad padding mask unk unknown sep cls special control sentinel separator next last
    first input output prompt completion reasoning thinking total design color colour spacing theme css style semantic
    lexer parser unexpected cancellation game""".split()
)
# Near one of these, a pin is a contact or a fixed version.
OF_A_CIRCUIT = frozenset(
    """gpio bcm arduino esp32 esp8266 microcontroller mcu fpga connector socket cpu led pwm adc spi i2c uart sda scl
    mosi miso tx rx interrupt analog digital clock ground gnd version dependency""".split()
)

_DESCRIPTIONS = """
    a an the this that these those it its my your his her our their same not no never none nothing also only too very
    in on at under inside behind with without within from for to of by as and or but if when where what which who how
    is are was were be been being has have had do does will can must should may might here there somewhere elsewhere
    now still just again soon today tomorrow yesterday later once always ever else each every all any some one more
    kept held known unknown written hidden given taken chosen forgotten lost gone stolen sent set unset reset shown
    broken read found left put made built run out over up down off back ask see use check get need needs change
    wrong right incorrect invalid valid weak strong long short longer shorter old new fine good bad okay ok safe unsafe
    secure insecure empty blank missing pending expiring changing working failing rotating leaking optional default
    different identical similar unique random simple complex easy hard private public secret confidential temporary
    permanent current stale due overdue ready correct obsolete necessary important personal common plain plaintext
    static dynamic automatic manual local global case enough mine yours ours theirs yes tbd todo n/a etc
    lowercase uppercase alphanumeric numeric hex base64 ascii unicode digits letters
    string str text int bool boolean number bytes required hash bcrypt scrypt argon
    vault keychain keyring 1password bitwarden keepass keepassxc lastpass dashlane manager env environment stdin
    login log access connect unlock authenticate sign prompt field file policy auth authentication expire rotate
    everyone everybody anyone anybody nobody someone people users them him me us you we they something anything
    oauth2 2fa utf-8 macos ios github gitlab
    falsch abgelaufen geheim sicher incorrecta segura secreta expiré faible
"""
DESCRIBES_A_SECRET = frozenset({*_DESCRIPTIONS.split(), *WEEKDAYS})
