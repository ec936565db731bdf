"""The English words by which names are recognised and typed. All are in lower case."""

from functools import cache
from importlib.resources import files

from custodian.text.dates.calendar import ENGLISH_MONTHS, ENGLISH_WEEKDAYS, WEEKDAYS


def word_set(text: str) -> frozenset[str]:
    """Split a list of words at its spaces. An underscore joins the parts of a longer name."""
    return frozenset(word.replace("_", " ") for word in text.split())


TITLES = word_set("mr mrs ms miss mx dr prof professor sir dame madam rev herr frau señor señora monsieur madame coach")
PARTICLES = word_set("van von de del della der den di da dos du la le bin binti ibn al el ter ten af")
RELATIVES = word_set("""
    wife husband spouse fiance fiancee fiancé fiancée boyfriend girlfriend mother father mum mom dad mama papa son
    daughter sister brother grandmother grandfather grandma grandpa granny nana grandson granddaughter grandchild
    grandchildren grandparents aunt auntie uncle cousin niece nephew stepson stepdaughter stepmother stepfather
    godson goddaughter godmother mother-in-law father-in-law sister-in-law brother-in-law in-laws toddler baby kids
    flatmate roommate housemate friend neighbour neighbor colleague coworker boss""")
ROLES = word_set("""
    partner parents child children twins sibling manager lead engineer developer designer analyst intern contractor
    accountant lawyer solicitor doctor gp dentist nurse therapist physio vet teacher tutor student landlord landlady
    tenant plumber electrician builder gardener cleaner caretaker nanny babysitter mechanic chef director ceo cto cfo
    founder president chair treasurer secretary mentor supervisor assistant receptionist hairdresser surgeon patient
    conductor author teammate recruiter pharmacist midwife architect""")
# Verbs that only people are the subject of, in the forms that follow a name.
HUMAN_VERBS = word_set("""
    likes liked loves loved hates hated dislikes disliked prefers preferred enjoys enjoyed adores detests wants wanted
    wishes hopes believes thinks thought feels felt fears said told asked agreed decided promised speaks spoke studies
    studied teaches taught learns graduated married divorced eats ate drinks drank smokes cooks bakes sings sang plays
    played swims cycles commutes drives drove rides walks jogs wears wore bought sold rents earns quit resigned joined
    met visited travels travelled traveled flew wakes volunteers suffers attends attended adopted owes paints knits
    practises practices coaches mentors leads chairs grew born lived worked votes collects avoids intends meditates""")
# Words that make a statement personal, whoever it is about.
PERSONAL = word_set("""
    allergic allergy allergies birthday married divorced widowed pregnant vegetarian vegan pescatarian teetotal coeliac
    celiac diabetic diabetes asthma asthmatic migraines dyslexic intolerant left-handed right-handed colour-blind
    colorblind pronouns favourite favorite hobby hobbies hometown nickname surname maiden fluent maternity paternity
    salary medication passport born""")
TECHNICAL = word_set("""
    port ports server servers host hosted cluster node nodes database databases db schema cache queue api endpoint
    version release build builds deploy deploys deployed deployment pipeline ci cron backup backups log logs config
    configured configuration repo repository commit module plugin container image disk disks cpu gpu ram gb tb mb ms
    cores ip dns tls ssl certificate proxy bucket listens installed upgraded rebooted reboots restarts crashed
    crashes compiled deprecated timeout latency replica firmware app framework staging production prod depends
    exposes kernel router files data frontend backend codebase dashboard metrics batch trained dataset coverage
    logging passwords import released""")
MACHINE_NOUNS = word_set("""
    host hostname server machine node box laptop desktop workstation vm nas router printer computer pc cluster pi""")
PROJECT_NOUNS = word_set("project repo repository codebase app service initiative product package pipeline codename")
TOOL_NOUNS = word_set("""
    tool library framework editor plugin linter compiler cli sdk browser formatter""")
# The last or first word of the name of a place or an organisation.
PLACE_NOUNS = word_set("""
    inc ltd llc gmbh ag plc corp co company group labs systems technologies software solutions partners holdings bank
    university college school academy institute hospital clinic museum library church cathedral theatre theater hotel
    cafe café restaurant bakery club society foundation council ministry street st road avenue lane square park bridge
    station airport river lake mount mountain mountains island islands sea ocean bay valley city county republic hall
    centre center tower castle palace war empire kingdom united fc airlines airways motors energy insurance studio
    new north south east west san santa saint fort port los las cape studios logistics market prize award cup day""")
CALENDAR = word_set("christmas easter ramadan diwali utc gmt cet am pm ok").union(
    ENGLISH_MONTHS, ENGLISH_WEEKDAYS.keys() - {"sun"}, (f"{day}s" for day in WEEKDAYS)
)
TOOLS = word_set("""
    postgres postgresql mysql mariadb sqlite redis valkey mongodb cassandra clickhouse duckdb elasticsearch opensearch
    kafka rabbitmq memcached nginx haproxy traefik caddy docker podman kubernetes k8s k3s terraform ansible pulumi git
    github gitlab gitea bitbucket jenkins circleci argocd grafana prometheus loki datadog pagerduty jira trello asana
    figma vim neovim emacs vscode vs_code intellij pycharm xcode tmux zsh linux ubuntu debian fedora nixos centos macos
    ios freebsd proxmox truenas zfs btrfs systemd javascript typescript kotlin golang php perl haskell scala c++ c#
    node.js nodejs deno npm pnpm pytest mypy eslint webpack vite django fastapi laravel vue svelte next.js pytorch
    tensorflow numpy cuda ollama vllm llama.cpp chatgpt openai aws gcp cloudflare vercel netlify heroku hetzner s3 ec2
    tailscale wireguard openvpn syncthing rsync restic rclone nextcloud jellyfin dropbox gmail firefox thunderbird
    bitwarden 1password keepass whatsapp spotify gradle cmake bazel graphql grpc dbt keycloak okta auth0 twilio minio
    home_assistant github_actions google_drive google_calendar photoshop salesforce zigbee pi-hole wordpress shopify""")
# Where software is published, where it is hosted, and the makes of computer that it runs on.
REGISTRIES = word_set(
    "pypi npm crates crates.io rubygems nuget homebrew conda-forge docker_hub dockerhub github gitlab"
)
HOSTING = word_set("""
    aws gcp azure cloudflare vercel netlify heroku hetzner fly.io render railway digitalocean linode vultr ec2 docker
    kubernetes k8s k3s proxmox""")
HARDWARE = word_set("mac macbook imac thinkpad raspberry nuc jetson synology vps nas")
# Written as names are, but everyday terms of the trade: formats, protocols, parts and techniques.
JARGON = word_set("""
    api cli gui tui ui ux sdk ide orm rest rpc crud ci cd pr qa mvp poc prd adr rfc kpi sla roi saas seo crm erp cms cad
    json yaml toml xml html css csv pdf svg png jpg gif zip markdown ascii utf-8 lf crlf regex sql jwt oauth uuid url
    http https ssh ssl tls tcp udp dns vpn cdn cors sse smtp imap websocket webhook ip os vm vps cpu gpu ram ssd usb
    ai ml llm nlp rag moe lora tts stt ocr db dm id readme todo wip faq eta eod asap tbd fyi lgtm loc pid pat env vram
    cpa cpc cpm ctr cta mrr arr ltv cac okr sku b2b b2c nda vat llc ceo cto cfo coo etf ipo apr apy pnl rsi macd atr
    usd eur gbp jpy cny inr aud est edt cst cdt mst mdt pst pdt bst cest ist jst kst sgt hkt aest wib wita msk brt
    tdd e2e uat sop dsl ast dom spa ssr pwa cve xss csrf sso mfa 2fa otp rbac pii gdpr iam acl lan wan nat rss sms
    etl dag fts wal ttl oom rtt qps rpm tpm agi gps led pcb bpm mri adhd phd diy""")
# Families of language models. People speak of them as they do of colleagues.
AI_MODELS = word_set("""
    claude opus sonnet haiku gpt gemini gemma llama mistral mixtral qwen deepseek kimi grok glm minimax whisper""")
# Tools that a person uses, where the others are mostly used by projects.
PERSONAL_TOOLS = word_set("""
    vim neovim emacs vscode intellij pycharm xcode tmux zsh macos ios fedora nixos figma gmail firefox thunderbird
    bitwarden 1password keepass whatsapp spotify photoshop chatgpt dropbox""")
# Tools only when written with a capital, and at the start of a sentence only with no human verb after them.
TOOLS_IF_CAPITAL = word_set("""
    python rust java go swift ruby react angular flask rails spark airflow celery helm vault consul slack zoom teams
    notion obsidian linear excel outlook chrome safari windows android azure stripe sentry snowflake apache node yarn
    poetry ruff black pandas maven bash signal telegram discord plex borg confluence claude codex copilot gemini
    cursor tailwind jest playwright cypress blender unity oracle""")
PLACES = word_set("""
    africa america asia europe antarctica oceania australia afghanistan albania algeria argentina armenia austria
    bangladesh belgium bolivia brazil britain bulgaria cambodia canada chile china colombia croatia cuba cyprus czechia
    denmark ecuador egypt england estonia ethiopia finland france germany ghana greece hungary iceland india indonesia
    iran iraq ireland israel italy jamaica japan kazakhstan kenya korea latvia lebanon lithuania luxembourg madagascar
    malaysia malta mexico mongolia morocco nepal netherlands nigeria norway pakistan peru philippines poland portugal
    romania russia rwanda scotland senegal serbia singapore slovakia slovenia spain sweden switzerland syria taiwan
    tanzania thailand tunisia turkey uganda ukraine uruguay venezuela vietnam wales zambia zimbabwe sri_lanka hong_kong
    amsterdam athens bangkok barcelona beijing berlin bogotá boston brussels budapest buenos_aires cairo california
    canberra chicago copenhagen delhi dubai dublin edinburgh frankfurt geneva hamburg helsinki istanbul jakarta kyoto
    lagos lima lisbon london madrid manchester melbourne milan montreal moscow mumbai munich nairobi oslo ottawa paris
    porto prague rome seattle seoul shanghai stockholm sydney texas tokyo toronto vancouver venice vienna warsaw zurich
    earth mars jupiter saturn venus neptune uranus pluto everest kilimanjaro sahara amazon nile google microsoft apple
    english french german spanish italian portuguese dutch swedish danish polish russian greek turkish arabic hebrew
    hindi urdu bengali tamil mandarin cantonese chinese japanese korean thai swahili latin american british european""")
# Frequent given names, among them those that are also ordinary words. Other names are known by their context.
GIVEN_NAMES = word_set("""
    aaron abdul abdullah abigail adam adrian agnes ahmed aiko aisha akira alan alejandro alex alexander alexandra
    ali alice alicia amanda amara amber amelia amina amir amit amy ana ananya anders andrea andreas andrei andrew
    angela anita anja ankit anna anne annika anton antonio aoife arjun arthur astrid ayesha barbara beatriz ben
    benjamin beth bianca bill bjorn bob brian bruno camila carl carla carlos carmen carol caroline catherine cecilia
    charles charlie charlotte chen chloe chris christian christina christopher claire clara claudia colin connor
    cristina dan daniel daniela daria dave david dawn dean deborah deepak denise diana diego dmitri dominic ed
    eduardo edward elena eli elias elif elisa elizabeth ella ellen emeka emil emily emma emre eric erik erin esther
    ethan eva eve faith farah farid fatima felix fernando fiona francesca francisco frank fred freya gabriel
    gabriela gareth george giovanni giulia gloria grace greg greta gustav hamid hana hannah hans harry hassan hazel
    heather helen helena henrik henry hiroshi holly hope hugo hussein ian ibrahim igor imran ines ingrid irene irina
    iris isaac isabel isabella ivan ivy jack jacob jade jakob jamal james jane jasmine jason javier jay jean jen
    jennifer jessica jim jo joanna joe johan johanna john jon jonas jonathan jorge jose joseph joshua joy juan
    judith julia julian julie kai kamal karen karim karl katarzyna kate katherine ken kenji kevin khalid kim kiran
    klaus kofi kwame lars laura layla leah lee leila lena leo leon li liam lily lina linda lisa lorenzo louis louise
    luca lucas lucia lucy luis lukas luke magnus malik manuel marco marcus margaret maria marie mark marta martin
    mary mateo matt matteo matthew max maya megan mehmet mei melissa mia michael miguel mike mikhail min mira miriam
    mohamed mohammed monica muhammad mustafa nadia naomi natalia natalie natasha nathan neha ngozi nicholas nick
    nicole nikhil nikolai nils nina noah noor nora oleg olga olive oliver olivia omar oscar pablo pat patricia
    patrick paul paula pavel pedro penny pete peter petra philip pierre piotr pooja priya rachel rafael rahul raj
    rania ravi ray rebecca ricardo richard rita rob robert roberto robin rohan ronald rosa rose ruth ryan sakura
    salma sam samir samuel sandra sanjay sara sarah sean sebastian sergei simon simone sofia sonia sophie stefan
    stephen steve sue sunita susan sven svetlana takeshi tamara tanya tariq tatiana teresa theo thomas tim tina
    tobias tom tomas tomasz tony valentina vera veronica victor vikram vincent violet vladimir walter wei wendy will
    william xavier yara yasmin yelena yuki yuri yusuf zainab zara zoe""")
# Short words, working words and foreign articles that the generated list lacks.
_ALSO_COMMON = word_set("""
    a an am as at be by do go he hi if in is it me my no of oh ok on or so to up us we re vs per todo fyi btw eta
    faq admin alert async auth autosave backlog bandwidth boiler bugfix cache changelog checkout checklist compost
    config cron dedupe default deploy dev dishwasher downtime email failover fridge hotfix inbox invoice kiln lint
    localhost login logout merge metadata nightly offline offsite onboarding password payroll prefer prod quota
    reboot recycle refund reminder repo retro retry rollback rollout router runbook runtime sandbox signup standup
    sync telemetry thermostat throughput timeout timezone upload uptime username webhook wifi wi-fi workaround
    workflow git thanks please oops yep der die das ein eine il lo la le les un une el los las het een os""")
# What agents are told to do: a prompt opens with these, and so gives them a capital.
_COMMANDS = word_set("""
    refactor rebase debug rename rerun retest revert redeploy reinstall uninstall rewrite reword reformat rework
    reorder resend reschedule recheck summarise summarize optimise optimize simplify tidy tweak stash unstage undo
    redo grep parse scaffold stub benchmark prune troubleshoot proofread brainstorm rephrase paraphrase shorten
    unsubscribe unzip untar deduplicate reindex reload disable configure validate compile inline clarify analyse""")
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ly", ""))
_WORD_ENDINGS = ("tion", "tions", "sion", "ment", "ments", "ness", "ity", "ism", "ology", "ium", "sis", "ware", "ance")
# A shorter stem matches by accident: Ines is not the plural of "in".
_MIN_STEM = 4


def is_common(word: str) -> bool:
    """Return whether this lower-case word is ordinary English, so that a capital at the start of a sentence means
    nothing.
    """
    known = _common_words()
    if word in known or word.endswith(_WORD_ENDINGS):
        return True
    if "-" in word:
        return all(is_common(part) or part.isdigit() for part in word.split("-"))
    stems = (word.removesuffix(ending) + restored for ending, restored in _ENDINGS if word.endswith(ending))
    return any(len(stem) >= _MIN_STEM and stem in known for stem in stems)


@cache
def _common_words() -> frozenset[str]:
    generated = files(__package__).joinpath("common_words.txt").read_text("utf-8").split()
    return _ALSO_COMMON.union(generated, _COMMANDS, TECHNICAL, PERSONAL, ROLES, RELATIVES, HUMAN_VERBS, MACHINE_NOUNS)
