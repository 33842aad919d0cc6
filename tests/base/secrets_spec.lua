local secrets = require "benchlua.base.secrets"

describe("a secret", function()
  -- Each @@ is the made-up secret.
  for line in
    ([==[
PGPASSWORD=@@ psql -h db
API_TOKEN='@@' ./load
./load --password=@@ --threads 4
./load --db-password @@ --threads 4
./load --client-secret "@@"
java -Ddb.password=@@ Main
pgbench postgres://app:@@@db:5432/shop
redis-benchmark -u redis://:@@@cache
git clone https://@@0123456789@example.org/x
./load 'app:@@@tcp(db:3306)/shop'
wrk 'http://localhost/x?n=1&api_key=@@&m=2'
wrk -H 'Authorization: Bearer @@' http://localhost
curl -H "X-Api-Key: @@" localhost
curl -u admin:@@ localhost
curl -d '{"password":"@@"}' localhost
mysqlslap -uroot -p@@ --concurrency=8
redis-benchmark -c 50 -a @@
sshpass -p @@ ssh node
./load 'Server=db;Uid=app;Pwd=@@;'
env = { AWS_SECRET_ACCESS_KEY = "@@" }
env = { ["OPENAI_KEY"] = '@@' }
local dbPass = [[@@]]
local token = os.getenv "API_TOKEN" or "@@"
command = { "load", "--token", "@@" }
command = "load --password=\"@@\" -n 4"
requirepass @@
password: @@
password = @@
CREATE USER app PASSWORD '@@';
]==]):gmatch "[^\n]+"
  do
    it("is masked in " .. line, function()
      local expected = line:gsub("@@%d*", "***")
      assert.equal(expected, secrets.new():mask((line:gsub("@@", "Fake-77x"))))
    end)
  end

  for line in
    ([==[
sort --key=2,2nr -k1 big
ffmpeg -pass 1 -passlogfile x
./llm --max-tokens 512 --token 4096 --eos-token end TOKENIZERS_PARALLELISM=false
psql --no-password shop --password-file /etc/pw
./load --password=$DB_PASSWORD --token "${TOKEN}" --secret {which} --key ./id.pem
docker run -u 1000:1000 -p 80:80 image
mysql -p shop
ssh git@example.org http://localhost:8080/a@b
env = { API_TOKEN = os.getenv "API_TOKEN", PASSWORD = read(path) }
local pw = read() ; env = { PASSWORD = pw }
command = "load --password=" .. word .. " --token " .. other
metrics = { token = "took (%S+) ms", ms_per_token = "x" }
error: invalid token: expected a name
if token == "word" then
PWD=/root OLDPWD=/tmp pw.x -in scf.in
]==]):gmatch "[^\n]+"
  do
    it("is not seen in " .. line, function() assert.equal(line, secrets.new():mask(line)) end)
  end

  it("is masked where it is repeated without its name, however it is quoted", function()
    local known = secrets.new()
    known:learn { "load", '--password=it\'s a "b"&c', "http://u:p%40ss-word@h" }
    assert.equal("*** and ***", known:mask 'it\'s a "b"&c and p@ss-word')
    assert.equal("'***' \"***\"", known:mask [['it'\''s a "b"&c' "it's a \"b\"&c"]])
  end)

  it("that is short is masked beside its name, and spares ordinary words", function()
    local known = secrets.new()
    known:learn "a --password 1 --token test"
    assert.equal("run 1: *** of latest", known:mask "run 1: test of latest")
    assert.same(
      { "a", "--password", "***", "1x" },
      known:mask_words { "a", "--password", "1", "1x" }
    )
  end)
end)
