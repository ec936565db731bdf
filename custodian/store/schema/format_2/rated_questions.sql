-- The question that an agent had asked when it rated a hit, with secrets masked. The self-score asks it again.
CREATE TABLE rated_questions (mention_n INTEGER PRIMARY KEY REFERENCES mentions, question TEXT NOT NULL, scope TEXT);
CREATE TRIGGER rated_questions_go_with_their_record AFTER UPDATE OF purged ON records WHEN new.purged
BEGIN
    DELETE FROM rated_questions WHERE question IN (
        SELECT question FROM rated_questions JOIN mentions ON n = mention_n WHERE record_id = new.id
    );
END;
