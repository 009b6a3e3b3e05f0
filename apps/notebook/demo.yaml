version: 1
rules:
  - asked: ^(?:note|记一下)[:：] ?(?P<text>.+)
    then:
      - call: {add_note: {text: "{text}"}}
      - result: note (?P<number>\d+)
        say: {en: "Saved as note {number}.", zh: "已记为第 {number} 条笔记。"}

  - asked: export|导出
    then:
      - call: {export_notes: {}}
      - result: version (?P<version>\d+)
        say:
          en: I saved notes.md as version {version}. It is in the Artifacts panel.
          zh: 已保存 notes.md，版本号 {version}，可以在“产物文件”面板里查看。

  - asked: sign in|登录
    then:
      - call: {sign_in: {}}
      - result: already
        say: {en: You are already signed in., zh: 你已经登录过了。}
      - outcome: ok
        say:
          en: You are signed in. The key is in the credential service, not in this log.
          zh: 登录成功。密钥存放在凭据服务里，不会写进会话日志。

  - asked: where is (?:the |my )?(?P<thing>[\w ]+)
    then: &recall
      - call: {load_memory: {query: "{thing}"}}
      - result: '"text": "(?:note|记一下)[:：] ?(?P<note>[^"]+)"'
        say: {en: "You told me: {note}", zh: "你告诉过我：{note}"}
      - say:
          en: I could not find a note about that.
          zh: 我没有找到相关的笔记。
  - asked: \b(?P<thing>\w+)在哪
    then: *recall
