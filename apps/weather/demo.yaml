version: 1
rules:
  - asked: '(?:compare |比较(?:一下)?)(?P<first>[\w ]{1,60}?)(?: and |和)(?P<second>\w+)'
    then:
      - call:
          - get_weather: {city: "{first}"}
          - get_weather: {city: "{second}"}
      - history: '"city": "(?P<a>[^"]+)", "celsius": (?P<at>-?[\d.]+)[^\n]*\n\{"city": "(?P<b>[^"]+)", "celsius": (?P<bt>-?[\d.]+)[^\n]*$'
        say:
          en: It is {at} °C in {a} and {bt} °C in {b}.
          zh: "{first}现在 {at} °C，{second}现在 {bt} °C。"
      - result: '"city": "(?P<city>[^"]+)", "celsius": (?P<celsius>-?[\d.]+)'
        say:
          en: It is {celsius} °C in {city}. I could not get a reading for the other city.
          zh: "{city} 现在 {celsius} °C。另一个城市的天气没有查到。"

  - asked: 'weather (?:like )?(?:in|for) (?P<city>\w+(?: (?!today|now)\w+)?)'
    then: &one_city
      - call: {get_weather: {city: "{city}"}}
      - result: '"celsius": (?P<celsius>-?[\d.]+), "wind_kmh": (?P<wind>[\d.]+)'
        say:
          en: It is **{celsius} °C** in {city}, with a wind of {wind} km/h.
          zh: "{city}现在 **{celsius} °C**，风速 {wind} km/h。"
      - outcome: [empty, error]
        say:
          en: I could not get the weather for {city}.
          zh: 没有查到{city}的天气。
  - asked: ^(?:今天|现在)?(?P<city>\w+?)(?:今天|现在)?的?天气
    then: *one_city
