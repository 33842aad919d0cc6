local literals = require "benchlua.base.secrets.literals"

describe("a string in a program's source", function()
  it("is masked after a secret's name, in each language's way of giving it one", function()
    for _, code in ipairs {
      '#define API_TOKEN "@@"',
      'static const char password[] = "@@"; // don\'t',
      'token := "@@"',
      "apiKey := `@@`",
      'let secret: &\'static str = "@@";',
      'password: str = "@@"',
      "character(len=9) :: passwd = '@@'",
      'props.put("password", "@@");',
      'db.setPassword(\n    "@@");',
      'key = os.environ.get("API_TOKEN", "@@")',
      'PRIVATE_KEY = """@@\n@@\n"""',
    } do
      assert.equal(code:gsub("@@", "***"), literals.mask((code:gsub("@@", 'Zq7\\"x91kk'))))
    end
  end)

  it("stays elsewhere", function()
    local code = 'token = next(); puts("done");\nsort(key="name")\ntoken = getenv("API_TOKEN");\n'
    assert.equal(code, literals.mask(code))
  end)
end)
